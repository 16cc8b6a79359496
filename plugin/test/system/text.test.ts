import { join } from "node:path";
import { expect, test } from "vitest";
import { readExactText, readText } from "../../src/system/text.ts";
import { tempFolder } from "../support/folders.ts";

const saved = (content) => join(tempFolder({ file: content }), "file");

test("only the exact text keeps a BOM", () => {
  expect([readText, readExactText].map((read) => read(saved("\uFEFFa"), 9))).toEqual(["a", "\uFEFFa"]);
});

test.each([
  ["a", "utf16le", "has NUL bytes"],
  ["é", "utf16le", "has NUL bytes"],
  ["é", "latin1", "is not UTF-8"],
])("refuses %s in %s", (text, encoding, cause) => {
  expect(() => readText(saved(Buffer.from(text, encoding)), 9, "file")).toThrow(`file ${cause}`);
});
