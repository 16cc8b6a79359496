import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { runReviewerTool } from "../../../src/hosts/pi/reviewer-tools.ts";

const root = mkdtempSync(join(tmpdir(), "auto-loop-reviewer-"));
const project = join(root, "project");
mkdirSync(join(project, "src"), { recursive: true });
const files = {
  "../outside.txt": "key outside",
  ".gitignore": "built.txt\n",
  "built.txt": "key built",
  "src/.env.local": "key secret",
  "src/a.txt": "\uFEFFone\r\nkey two",
  "long.txt": "line\n".repeat(20_000),
};
for (const [path, text] of Object.entries(files)) writeFileSync(join(project, path), text);
symlinkSync(root, join(project, "link"), "junction");
afterAll(() => rmSync(root, { recursive: true }));

test.each([
  ["read", { path: "src/a.txt" }, "1: one\n2: key two"],
  ["read", { path: "long.txt", line: 20_000 }, "20000: line\n20001: "],
  ["read", { path: "long.txt" }, expect.stringMatching(/^1: line.*\n\[cut here\]$/s)],
  ["ls", { path: "src" }, ".env.local\na.txt"],
  ["grep", { pattern: "key|--help" }, "src/a.txt:2:key two\n"],
  ["grep", { pattern: "absent" }, "(nothing)"],
])("%s %j", async (name, input, result) => {
  expect(await runReviewerTool(project, name, input)).toEqual(result);
});

test.each([
  ["read", { path: "../outside.txt" }, "outside the project"],
  ["read", { path: "link/outside.txt" }, "outside the project"],
  ["read", { path: "src/.env.local" }, "may hold secrets"],
  ["read", { path: "src" }, "not a text file"],
  ["read", {}, "read: path"],
  ["bash", { command: "ls" }, "can only read"],
])("%s %j is refused", async (name, input, why) => {
  await expect(runReviewerTool(project, name, input)).rejects.toThrow(why);
});
