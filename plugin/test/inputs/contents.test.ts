import { execFileSync } from "node:child_process";
import { truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readContents } from "../../src/inputs/contents.ts";
import { tempFolder } from "../support/folders.ts";

const fileWith = (content: string | Buffer) => join(tempFolder({ file: content }), "file");

test.each([
  ["an empty file", "", 5, "", false],
  ["a file of exactly the limit", "12345", 5, "12345", false],
  ["one byte more", "123456", 5, "12345", true],
  ["a character across the limit", "ab😀", 5, "ab", true],
  ["a character that ends at the limit", "a😀b", 5, "a😀", true],
  ["a BOM and CRLF", "\ufeffa\r\nb\r\n", 50, "a\nb\n", false],
  ["invalid bytes, within the limit", Buffer.from([0xe9, 0xe9, 0xe9]), 5, "\ufffd", true],
])("reads %s", async (_, content, maxBytes, text, truncated) => {
  expect(await readContents(fileWith(content), maxBytes)).toEqual({ kind: "text", text, truncated });
});

test("gives only the size of a binary file", async () => {
  expect(await readContents(fileWith(Buffer.alloc(100)), 10)).toEqual({ kind: "binary", bytes: 100 });
});

test.skipIf(process.platform === "win32")("reads only the start of a file too big for memory", async () => {
  const file = fileWith("the start");
  truncateSync(file, 2 ** 36);
  expect(await readContents(file, 3)).toEqual({ kind: "text", text: "the", truncated: true });
});

test("takes a folder or an absent file as missing", async () => {
  expect(await readContents(tempFolder(), 10)).toEqual({ kind: "missing" });
  expect(await readContents(join(tempFolder(), "none"), 10)).toEqual({ kind: "missing" });
});

test.skipIf(process.platform === "win32")("doesn't wait for a pipe's writer", async () => {
  const pipe = join(tempFolder(), "pipe");
  execFileSync("mkfifo", [pipe]);
  expect(await readContents(pipe, 10)).toEqual({ kind: "missing" });
});
