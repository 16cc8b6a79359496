import { spawnSync } from "node:child_process";
import { utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Owners } from "../../src/store/owners.ts";
import { tempFolder } from "../support/folders.ts";

test.each([
  ["has only just taken it", process.ppid, 0, false],
  ["took it long ago, and has not run it", process.ppid, 3600, true],
  ["has exited", spawnSync(process.execPath, ["--version"]).pid, 0, true],
])("a stopped loop whose borrower %s", (_, pid, age, isTakenBack) => {
  const root = tempFolder({ "loop/owner.1": `${pid}-borrower` });
  const takenAt = Date.now() / 1000 - age;
  utimesSync(join(root, "loop/owner.1"), takenAt, takenAt);
  const owners = new Owners({ root, folderOf: (id) => join(root, id) });
  owners.reclaim("loop");
  expect(owners.holds("loop")).toBe(isTakenBack);
});
