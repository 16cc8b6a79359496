import { spawnSync } from "node:child_process";
import { renameSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import { Records } from "../../src/store/records.ts";
import { PACKAGE_ROOT } from "../../src/system/package.ts";
import { LAYOUTS, namesIn } from "../../src/system/paths.ts";
import { tempFolder, writeFiles } from "../support/folders.ts";
import { isolate } from "./support.ts";

beforeEach(isolate);

/** The process in the background is the one that finds no OpenCode. */
function detachInVain(cwd, ...flags) {
  const args = ["run", "Count", "--detach", "--opencode", "./missing", ...flags];
  return spawnSync(process.execPath, [join(PACKAGE_ROOT, "plugin/src/cli/bin.cjs"), ...args], {
    cwd,
    encoding: "utf8",
  });
}

test("with --json, a refusal in the background is the last line of the output", () => {
  const { status, stdout, stderr } = detachInVain(tempFolder(), "--json");
  expect([status, stderr]).toEqual([2, expect.stringMatching(/^There is no program at/)]);
  expect(JSON.parse(stdout)).toMatchObject({ type: "error", exitCode: 2 });
}, 60_000);

test("its log does not cut a moved project off from its loops", () => {
  const folder = tempFolder({ "old/.opencode/auto-loop.local.md": "---\nsessionId: ses\n---\nCount" });
  const [old, moved] = [join(folder, "old"), join(folder, "moved")];
  const record = JSON.stringify({ directory: old, loop: { sessionId: "ses" } });
  writeFiles(new Records(LAYOUTS.opencode(old)).folderOf("a1"), { "record.json": record });
  renameSync(old, moved);
  expect(detachInVain(moved).status).toBe(2);
  expect(namesIn(new Records(LAYOUTS.opencode(moved)).folderOf("a1"))).toEqual(["record.json"]);
}, 60_000);
