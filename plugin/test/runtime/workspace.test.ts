import { cpSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { itemsFolder } from "../../src/store/private-folder.ts";
import { cli } from "../cli/support.ts";
import { readText, writeFiles } from "../support/folders.ts";
import { done, working } from "../support/replies.ts";
import { newFolder, open } from "./support.ts";

const GO_ON = working([], ["Go on"]);

function project(files, directory = newFolder()) {
  writeFiles(directory, files);
  const it = open({ directory });
  const turn = async (number, changes, reply) => {
    await vi.waitUntil(() => it.sent[number - 1], 30_000);
    await it.toolCall(() => writeFiles(directory, changes));
    await it.answer(number, reply);
  };
  return { it, directory, turn };
}

test("what the user edited during a pause survives a restore of the iteration before", async () => {
  const { it, directory, turn } = project({ a: "0" });
  await it.type("/auto-loop --max 1 Work");
  await turn(1, { a: "1" }, GO_ON);
  await it.runtime.finished("ses");
  writeFiles(directory, { mine: "kept" });
  await it.type("/auto-loop --resume");
  await turn(2, { a: "2", mine: null, junk: "" }, GO_ON);
  await it.runtime.finished("ses");
  await it.type("/loop-restore 1");
  expect([readText(directory, "a"), readText(directory, "mine")]).toEqual(["1", "kept"]);
  expect(it.notices.at(-1)).toContain("Deleted: junk");
});

test("a restore after a worklist means the worklist", async () => {
  const { it, directory, turn } = project({ a: "0", list: "one\ntwo" });
  await it.type("/auto-loop Work");
  await turn(1, { a: "goal" }, done());
  await it.runtime.finished("ses");
  await it.type("/loop --each list Fix");
  await turn(2, { a: "one" }, "OK");
  await turn(3, { a: "two" }, "OK");
  await it.runtime.finished("ses");
  expect((await cli(directory, "restore", "1")).code).toBe(0);
  expect(readText(directory, "a")).toBe("one");
});

test("the turn that a cancel cut short has a checkpoint", async () => {
  const { it, directory } = project({ a: "0" });
  await it.type("/auto-loop Work");
  await it.begin();
  await it.toolCall(() => writeFiles(directory, { a: "half" }));
  await it.type("/cancel-auto-loop");
  await it.runtime.finished("ses");
  expect((await cli(directory, "report")).stdout).toContain("## Files changed\n- `a`");
});

test("a loop without checkpoints says so once, and goes on", async () => {
  const { it, directory, turn } = project({});
  for (const name of ["HOME", "USERPROFILE"]) vi.stubEnv(name, directory);
  await it.type("/auto-loop Work");
  await turn(1, { a: "1" }, GO_ON);
  await turn(2, { a: "2" }, done("Go on"));
  expect(await it.runtime.finished("ses")).toMatchObject([{ status: "completed" }]);
  expect(it.notices.filter((text) => text.startsWith("Checkpoints are off"))).toEqual([
    expect.stringContaining("home"),
  ]);
  vi.unstubAllEnvs();
});

test("status and report say when files have changed since the verdict", async () => {
  const { it, directory, turn } = project({ a: "0" });
  await it.type('/auto-loop --verify "git config -f log run.last 1" Work');
  await turn(1, { a: "1" }, done());
  await it.runtime.finished("ses");
  const told = async () => {
    await it.type("/auto-loop");
    const shown = await Promise.all([
      it.notices.at(-1),
      (await cli(directory, "status")).stdout,
      (await cli(directory, "report")).stdout,
    ]);
    const [{ changedSinceVerdict }] = JSON.parse((await cli(directory, "status", "--json")).stdout);
    return new Set([changedSinceVerdict, ...shown.map((text) => text.includes("changed since this verdict"))]);
  };
  expect(await told()).toEqual(new Set([false]));
  writeFiles(directory, { a: "later" });
  expect(await told()).toEqual(new Set([true]));
});

test.each([
  ["renamed keeps its baseline", renameSync, /needs-review.*p\.txt was removed/s],
  [
    "copied says that its baseline is new",
    (from, to) => cpSync(from, to, { recursive: true }),
    /counts from the files as they are now/,
  ],
])("a project that is %s", async (_, move, notice) => {
  const { it, directory, turn } = project({ "p.txt": "kept" });
  await it.type("/auto-loop --max 1 --protect p.txt Work");
  await turn(1, { a: "1" }, GO_ON);
  await it.runtime.finished("ses");
  it.runtime.dispose();
  const moved = `${directory}-moved`;
  move(directory, moved);
  rmSync(join(moved, "p.txt"));
  // As `run --each` does, which may be the first command in the new place.
  mkdirSync(itemsFolder(moved), { recursive: true });
  const later = project({}, moved);
  await later.it.type("/auto-loop --resume");
  await later.turn(1, {}, done("Go on"));
  await later.it.told(notice);
  expect(JSON.parse((await cli(moved, "status", "--json")).stdout)).toMatchObject([{ directory: moved }]);
});
