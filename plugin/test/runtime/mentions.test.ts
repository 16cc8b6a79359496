import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { findMentions } from "../../src/runtime/mentions.ts";
import { tempFolder } from "../support/folders.ts";

const FILES = { "src/a.ts": "", "shot.PNG": "" };

test.each([
  ["Read @src/a.ts, then (@src/a.ts) and “@src/a.ts”.", [["src/a.ts", "text/plain"]]],
  ["Tidy @src", [["src", "application/x-directory"]]],
  ["Match “@shot.PNG”", [["shot.PNG", "image/png"]]],
  ["Ask me@src or @nobody about `@src`", []],
])("finds the files in %j", (text, found) => {
  expect(findMentions(text, tempFolder(FILES)).map(({ name, mime }) => [name, mime])).toEqual(found);
});

test("keeps a range of lines", () => {
  const folder = tempFolder(FILES);
  const [{ url }] = findMentions("@src/a.ts#3-9", folder);
  expect(url).toBe(`${pathToFileURL(join(folder, "src/a.ts"))}?start=3&end=9`);
});
