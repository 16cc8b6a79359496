import { renameSync, rmSync, symlinkSync, utimesSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, test } from "vitest";
import { changedFiles, scan } from "../../src/inputs/scan.ts";
import { tempFolder, writeFiles } from "../support/folders.ts";

async function changedBy(path: string, change: () => void) {
  const before = await scan(path);
  change();
  return changedFiles(before, await scan(path));
}

test("tells a missing path, a file and a folder apart", async () => {
  const root = tempFolder({ a: "" });
  const scans = await Promise.all(["none", "a/under", "a", "."].map((path) => scan(join(root, path))));
  expect(scans.map(({ kind }) => kind)).toEqual(["missing", "missing", "file", "folder"]);
});

test("follows a file as it appears, changes and goes, by its absolute path", async () => {
  const root = tempFolder();
  const file = join(root, "a");
  const watched = relative(process.cwd(), file);
  expect(await changedBy(watched, () => {})).toEqual([]);
  expect(await changedBy(watched, () => writeFiles(root, { a: "1" }))).toEqual([file]);
  expect(await changedBy(watched, () => writeFiles(root, { other: "" }))).toEqual([]);
  expect(await changedBy(watched, () => writeFiles(root, { a: "22" }))).toEqual([file]);
  expect(await changedBy(watched, () => rmSync(file))).toEqual([file]);
});

test("counts an atomic save with the same size and time", async () => {
  const root = tempFolder({ a: "1", "a.tmp": "2" });
  for (const name of ["a", "a.tmp"]) utimesSync(join(root, name), 5, 5);
  const file = join(root, "a");
  expect(await changedBy(file, () => renameSync(`${file}.tmp`, file))).toEqual([file]);
});

test("lists a folder's changes newest first, and deletions last", async () => {
  const root = tempFolder({ deleted: "", edited: "", same: "" });
  const changed = await changedBy(root, () => {
    for (const [seconds, name] of ["first", "edited", "deep/er/last"].entries()) {
      writeFiles(root, { [name]: "new" });
      utimesSync(join(root, name), seconds, seconds);
    }
    rmSync(join(root, "deleted"));
  });
  expect(changed).toEqual(["deep/er/last", "edited", "first", "deleted"].map((name) => join(root, name)));
});

test("skips .git, node_modules and our own files", async () => {
  const root = tempFolder();
  const skipped = [".git/index", "app/node_modules/x/a.js", ".opencode/auto-loop.local.md", ".pi/loop.log"];
  const change = () => writeFiles(root, Object.fromEntries([...skipped, ".opencode/loop.md"].map((p) => [p, ""])));
  expect(await changedBy(root, change)).toEqual([join(root, ".opencode/loop.md")]);
  expect([...(await scan(join(root, ".pi"))).files]).toEqual([]);
  expect((await scan(join(root, "app/node_modules"))).files.size).toBe(1);
});

test.skipIf(process.platform === "win32")("follows links to files, and survives cycles", async () => {
  const outside = tempFolder({ target: "" });
  const root = tempFolder();
  symlinkSync(join(outside, "target"), join(root, "link"));
  symlinkSync(root, join(root, "cycle"));
  symlinkSync("self", join(root, "self"));
  expect(await changedBy(root, () => writeFiles(outside, { target: "new" }))).toEqual([join(root, "link")]);
  expect([...(await scan(join(root, "cycle"))).files.keys()]).toEqual([join(root, "cycle/link")]);
});

test("finds the one change among many files", async () => {
  const root = tempFolder(Object.fromEntries(Array.from({ length: 1000 }, (_, n) => [`${n % 7}/${n}`, ""])));
  expect((await scan(root)).files.size).toBe(1000);
  expect(await changedBy(root, () => writeFiles(root, { "5/999": "new" }))).toEqual([join(root, "5/999")]);
});
