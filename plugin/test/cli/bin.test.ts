import { execFileSync } from "node:child_process";
import { appendFileSync, cpSync, readdirSync, symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { PACKAGE_ROOT } from "../../src/system/package.ts";
import { tempFolder } from "../support/folders.ts";

test("the command follows its source, and needs neither its cache nor its bundler", () => {
  const root = tempFolder({ "a file": "" });
  for (const path of ["package.json", "plugin/src"])
    cpSync(join(PACKAGE_ROOT, path), join(root, path), { recursive: true });
  symlinkSync(join(PACKAGE_ROOT, "node_modules"), join(root, "node_modules"), "junction");
  const run = (cache = "cache", env = {}) =>
    execFileSync(process.execPath, [join(root, "plugin/src/cli/bin.js"), "--version"], {
      env: { ...process.env, XDG_CACHE_HOME: join(root, cache), ...env },
      encoding: "utf8",
    });
  const version = run();
  expect(version).toMatch(/^\d+\.\d+\.\d+\n$/);
  expect([run(), run("a file")]).toEqual([version, version]);

  expect(run("none", { ESBUILD_BINARY_PATH: join(root, "a file") })).toBe(version);

  const [kept] = readdirSync(join(root, "cache", "auto-loop"));
  truncateSync(join(root, "cache", "auto-loop", kept), 5000);
  expect(run()).toBe(version);

  appendFileSync(join(root, "plugin/src/cli/version.ts"), 'console.log("edited");');
  expect(run()).toBe(`edited\n${version}`);
});
