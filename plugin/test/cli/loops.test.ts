import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, test, vi } from "vitest";
import { createLoop } from "../../src/engine/loop.ts";
import { define } from "../../src/engine/presets.ts";
import { step } from "../../src/engine/step.ts";
import { DEFAULTS } from "../../src/options/table.ts";
import { goalTerms } from "../../src/options/terms.ts";
import { Recorder } from "../../src/runtime/recorder.ts";
import { openStore } from "../../src/store/index.ts";
import { saveRecord } from "../../src/store/loop-files.ts";
import { LAYOUTS } from "../../src/system/paths.ts";
import { readText, tempFolder, tempRepository, writeFiles } from "../support/folders.ts";
import { cli, isolate } from "./support.ts";

beforeEach(isolate);

/** The record of a running loop. Unless `driven`, its process is gone. */
function leaveLoop(directory, { task = "Count", projectFolder = ".opencode", driven = false } = {}) {
  const store = openStore({ ...LAYOUTS.opencode(directory), projectFolder });
  const id = store.records.reserve();
  const now = Date.now();
  const created = createLoop(define(goalTerms(task, {}, DEFAULTS)), { id, sessionId: "ses", planMode: false, now });
  saveRecord(store.records, { loop: step(created, { type: "started", remarks: [] }, now).loop });
  if (driven) {
    const token = `${process.ppid}-0`;
    writeFiles(store.records.root, { [`processes/${token}`]: "", [`loops/${id}/owner.1`]: token });
  }
  return { id, store, stored: () => store.records.load(id).loop };
}

const statusOf = async (directory) => JSON.parse((await cli(directory, "status", "--json")).stdout);

test("status covers both hosts and every folder of the repository, and calls no dead loop running", async () => {
  const root = tempRepository({ "a/file": "", "b/file": "" });
  const dead = leaveLoop(root, { task: "Ring \u0007\u001b[2Jit" });
  const live = leaveLoop(join(root, "a"), { projectFolder: ".pi", driven: true });
  leaveLoop(tempRepository({ other: "" }));

  const loops = await statusOf(join(root, "b"));
  expect(Object.fromEntries(loops.map(({ id, host, status }) => [id, `${host} ${status}`]))).toEqual({
    [dead.id]: "opencode paused",
    [live.id]: "pi running",
  });
  const { stdout } = await cli(root, "status");
  expect(stdout).toContain(`(id ${dead.id}): Ring it\n`);
  expect(stdout).toContain(`To continue: auto-loop run --resume ${dead.id}`);
  expect(stdout).toContain(`Folder: ${join(root, "a")}\nTo stop it: auto-loop stop ${live.id}`);
  expect(dead.stored().status).toBe("running");
});

test("outside git, the project is the nearest folder that has loops", async () => {
  const outer = tempFolder({ "inner/deep/file": "" });
  mkdirSync(join(outer, ".git"));
  leaveLoop(outer);
  const { id } = leaveLoop(join(outer, "inner"));
  expect(await statusOf(join(outer, "inner/deep"))).toMatchObject([{ id }]);
});

test("a file with the name of a host's folder, or of the locks, is in nobody's way", async () => {
  const root = tempRepository({ ".codex": "", ticks: "" });
  const { id } = leaveLoop(root);
  expect(await cli(root, "status")).toMatchObject({ code: 0, stdout: expect.stringContaining(id) });
  expect(await cli(root, "tick", "--list")).toEqual({ code: 0, stdout: "", stderr: "" });
});

test("stop asks which of two loops is meant, and cancels one that has no process", async () => {
  const root = tempFolder();
  const [one, other] = [leaveLoop(root), leaveLoop(root)];
  expect(await cli(root, "stop")).toMatchObject({ code: 2, stderr: expect.stringContaining(other.id) });
  expect(await cli(root, "stop", one.id)).toMatchObject({ code: 0, stdout: `Auto Loop cancelled. (id ${one.id})\n` });
  expect([one.stored().status, other.stored().status]).toEqual(["cancelled", "running"]);
  await cli(root, "pause", "all");
  expect([one.stored().status, other.stored().status]).toEqual(["cancelled", "paused"]);
});

test("all is all in any case, as in a conversation", async () => {
  const root = tempFolder();
  const loops = [leaveLoop(root), leaveLoop(root)];
  await cli(root, "stop", "ALL");
  expect(loops.map(({ stored }) => stored().status)).toEqual(["cancelled", "cancelled"]);
});

test("run does not resume a loop on another host, and says how to", async () => {
  const root = tempFolder();
  const { id } = leaveLoop(root, { projectFolder: ".pi" });
  const stderr = `Loop ${id} can't be resumed from here. To continue: auto-loop run --resume ${id}\n`;
  expect(await cli(root, "run", "--resume", id, "--host", "opencode")).toMatchObject({ code: 2, stderr });
});

test("with no loop, each command says so", async () => {
  const root = tempFolder();
  expect(await statusOf(root)).toEqual([]);
  expect(await cli(root, "stop")).toMatchObject({ code: 0, stdout: "No loop is running in this project.\n" });
  expect(await cli(root, "report")).toMatchObject({ code: 2, stderr: "No loop has run in this project yet.\n" });
  expect(await cli(root, "pause", "abc")).toMatchObject({ code: 2, stderr: expect.stringContaining('no loop "abc"') });
});

test.each([
  '{"version":2,"directory":"/pro',
  '{"version":1,"loop":{}}',
  '{"version":2,"terms":{"preset":"goal"},"loop":{}}',
  "null",
])("the damaged record %s is named, and hides no other", async (text) => {
  const root = tempFolder();
  const folder = openStore(LAYOUTS.opencode(root)).records.folderOf("a0");
  const named = expect.stringContaining(join(folder, "record.json"));
  writeFiles(folder, { "record.json": text });
  expect(await cli(root, "status")).toMatchObject({ code: 0, stdout: named });
  expect(await cli(root, "report")).toMatchObject({ code: 2, stderr: named });
  const { id } = leaveLoop(root);
  expect(await statusOf(root)).toMatchObject([{ id }]);
  expect(await cli(root, "status")).toMatchObject({ stdout: expect.stringContaining(id), stderr: named });
});

test("status --all lists the loops of every project", async () => {
  const folders = [tempFolder(), tempRepository({ a: "" })];
  const ids = folders.map((folder) => leaveLoop(folder).id);
  const { stdout } = await cli(tempFolder(), "status", "--all");
  for (const [index, id] of ids.entries()) expect(stdout).toContain(`${folders[index]}\n  ${id} `);
  expect(JSON.parse((await cli(folders[0], "status", "--all", "--json")).stdout)).toHaveLength(2);
});

test("a repository of dotfiles in the home folder joins no projects", async () => {
  const home = tempRepository({ ".bashrc": "", "one/a": "", "other/a": "" });
  vi.stubEnv("HOME", home);
  vi.stubEnv("USERPROFILE", home);
  leaveLoop(join(home, "one"));
  expect(await statusOf(join(home, "other"))).toEqual([]);
});

test("report prints Markdown, or writes a page", async () => {
  const root = tempFolder();
  const { id } = leaveLoop(root);
  expect((await cli(root, "report")).stdout).toContain(`# Loop ${id}: Count\n\n- Auto Loop paused`);
  expect((await cli(root, "report", id, "--html", "--out", "page.html")).stdout).toContain("Wrote ");
  expect(readText(root, "page.html")).toMatch(/^<!doctype html>/i);
  expect(await cli(root, "report", "--out", "none/page.md")).toMatchObject({
    code: 2,
    stderr: "The folder for --out none/page.md does not exist.\n",
  });
});

test("restore brings a checkpoint back and takes that back, but not under a loop of either host", async () => {
  const root = tempRepository({ "src/file": "before" });
  const { id, store } = leaveLoop(root);
  await new Recorder(store.workspace, id, store.records.folderOf(id)).save({}, Promise.resolve());
  writeFiles(root, { "src/file": "after" });

  expect((await cli(join(root, "src"), "restore", "0")).stdout).toContain(`auto-loop restore undo ${id}`);
  expect(readText(root, "src/file")).toBe("before");
  await cli(root, "restore", "undo", id);
  expect(readText(root, "src/file")).toBe("after");

  leaveLoop(root, { projectFolder: ".pi", driven: true });
  expect(await cli(root, "restore", "0", id)).toMatchObject({ code: 2, stderr: expect.stringContaining("is running") });
  expect(readText(root, "src/file")).toBe("after");
});

test("accept completes a loop that is held for review, and no other", async () => {
  const root = tempRepository({ file: "" });
  const { id, store, stored } = leaveLoop(root);
  expect((await cli(root, "accept", id)).stderr).toContain("is not held for review");
  const hold = { type: "stop", status: "needs-review", reason: "", interrupt: false };
  saveRecord(store.records, { loop: step(stored(), hold, Date.now()).loop });
  expect((await cli(root, "accept")).stdout).toContain("completed (unchecked): you accepted it");
  expect(await statusOf(root)).toMatchObject([{ status: "completed", grade: "unchecked" }]);
});
