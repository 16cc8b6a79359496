import { spawnSync } from "node:child_process";
import fs, { readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test, vi } from "vitest";
import { writeWhole } from "../../src/system/atomic.ts";
import { readText, tempFolder } from "../support/folders.ts";

test.skipIf(process.platform === "win32")("a write that is cut short leaves the old file whole", () => {
  const folder = tempFolder({ file: "old" });
  const source = fileURLToPath(new URL("../../src/system/atomic.ts", import.meta.url));
  const script = `const [source, path] = process.argv.slice(1);
    require("jiti").createJiti(source, { fsCache: false })(source).writeWhole(path, "x".repeat(100000));`;
  const limited = ["-c", 'ulimit -f 4; exec "$@"', "sh", process.execPath, "-e", script, source, join(folder, "file")];
  expect(spawnSync("sh", limited, { encoding: "utf8" }).stderr).toContain("EFBIG");
  expect([readdirSync(folder), readText(folder, "file")]).toEqual([["file"], "old"]);
});

test.each([
  [2, "new"],
  [9, "old"],
])("after %i renames that fail, the file is %s", (failures, text) => {
  const folder = tempFolder({ file: "old" });
  const rename = vi.spyOn(fs, "renameSync");
  onTestFinished(() => rename.mockRestore());
  for (let count = 0; count < failures; count++) {
    rename.mockImplementationOnce(() => {
      throw Object.assign(new Error("held"), { code: "EPERM", syscall: "rename" });
    });
  }
  const write = () => writeWhole(join(folder, "file"), "new");
  if (text === "old") expect(write).toThrow("held");
  else write();
  expect(readText(folder, "file")).toBe(text);
});
