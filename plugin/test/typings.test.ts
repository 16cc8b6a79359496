import { readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parse } from "jsonc-parser";
import { expect, test } from "vitest";
import { readText } from "./support/folders.ts";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));

// Bun and esbuild follow `paths` too, for any import that is left once the types are gone.
test("the plugin takes only types from the packages that tsconfig.json maps", () => {
  const mapped = Object.keys(parse(readText(ROOT, "tsconfig.json")).compilerOptions.paths);
  const source = join(ROOT, "plugin/src");
  const uses = readdirSync(source, { recursive: true })
    .filter((file) => /\.[jt]s$/.test(file))
    .flatMap((file) => readText(source, file).split(";"))
    .filter((statement) => mapped.some((name) => statement.match(`(?:from |import[ (])"${name}"`)));
  expect(uses).not.toEqual([]);
  expect(uses.filter((statement) => !/^(?:import|export) type /m.test(statement))).toEqual([]);
});
