import { chmodSync, existsSync, readdirSync, readlinkSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { pruneCheckpoints, restoreCheckpoint, saveCheckpoint } from "../../src/workspace/checkpoints.ts";
import { openWorkspace } from "../../src/workspace/workspace.ts";
import { addSubmodule, readText, tempFolder, tempRepository, userGit, writeFiles } from "../support/folders.ts";

afterEach(() => vi.unstubAllEnvs());

function loopIn(directory: string, id = "loop-1") {
  const workspace = openWorkspace(directory, tempFolder());
  return {
    workspace,
    save: async (iteration: number) => saveCheckpoint(workspace, id, iteration, await workspace.snapshot()),
    restore: (iteration: number | "undo") => restoreCheckpoint(workspace, id, iteration),
  };
}

const remove = (root: string, path: string) => rmSync(join(root, path), { recursive: true });
const posixTest = test.skipIf(process.platform === "win32");

test("restores an iteration, undoes that, and redoes it", async () => {
  const root = tempRepository({ "edited.txt": "1", "gone.txt": "1", "same.txt": "1" });
  const loop = loopIn(root);
  await loop.save(0);
  writeFiles(root, { "edited.txt": "2", "new/deep/né w.txt": "2" });
  remove(root, "gone.txt");
  const present = await loop.workspace.snapshot();
  userGit(root, "gc", "--prune=now");

  const restored = { written: ["edited.txt", "gone.txt"], deleted: ["new/deep/né w.txt"], skipped: [] };
  expect(await loop.restore(0)).toEqual({ kind: "restored", ...restored });
  expect(userGit(root, "status", "--porcelain")).toBe("");
  expect(existsSync(join(root, "new"))).toBe(false);

  expect(await loop.restore(0)).toMatchObject({ written: [], deleted: [] });
  await loop.restore("undo");
  expect(await loop.workspace.snapshot()).toBe(present);
  expect(await loop.restore("undo")).toMatchObject(restored);
});

test("refuses with the iterations that exist", async () => {
  const root = tempRepository({ "a.txt": "" });
  const loop = loopIn(root, "odd id../x");
  for (const iteration of [10, 2, 0]) await loop.save(iteration);
  await loopIn(root, "odd").save(5);
  expect(await loop.restore(5)).toEqual({ kind: "refused", reason: "no-checkpoint", iterations: [0, 2, 10] });
  expect(await loop.restore("undo")).toEqual({ kind: "refused", reason: "nothing-to-undo", iterations: [0, 2, 10] });
});

test("does nothing without git", async () => {
  const root = tempFolder({ "a.txt": "" });
  const loop = loopIn(root);
  await loop.save(0);
  await pruneCheckpoints(loop.workspace, Date.now());
  expect(await loop.restore(0)).toEqual({ kind: "refused", reason: "no-git", iterations: [] });
  expect(readdirSync(root)).toEqual(["a.txt"]);
});

test("leaves the branch, index and stash alone, and runs no hook", async () => {
  const root = tempRepository({ "a.txt": "1" });
  const loop = loopIn(root);
  writeFiles(root, { "a.txt": "stashed" });
  userGit(root, "stash");
  writeFiles(root, { "a.txt": "staged" });
  userGit(root, "add", "a.txt");
  for (const hook of ["reference-transaction", "post-index-change", "post-checkout", "pre-commit"]) {
    writeFiles(root, { [`.git/hooks/${hook}`]: "#!/bin/sh\ntouch .git/hook-ran\nexit 1\n" });
    chmodSync(join(root, ".git/hooks", hook), 0o755);
  }
  const state = () => [
    ...["HEAD", "index", "logs/HEAD", "logs/refs/stash"].map((file) => readText(root, `.git/${file}`)),
    userGit(root, "for-each-ref", "refs/heads", "refs/stash"),
  ];
  const before = state();
  await loop.save(0);
  writeFiles(root, { "a.txt": "later" });
  await loop.restore(0);
  await pruneCheckpoints(loop.workspace, Date.now() + 60_000);
  expect(readText(root, "a.txt")).toBe("staged");
  expect(state()).toEqual(before);
  expect(existsSync(join(root, ".git/hook-ran"))).toBe(false);
});

test("needs no commit, identity or signing key, and keeps line endings", async () => {
  const root = tempRepository();
  vi.stubEnv("GIT_CONFIG_GLOBAL", join(tempFolder({ config: "" }), "config"));
  const settings = { "user.useConfigOnly": "true", "commit.gpgSign": "true", "core.autocrlf": "true" };
  for (const [name, value] of Object.entries(settings)) userGit(root, "config", name, value);
  const loop = loopIn(root);
  await loop.save(0);
  writeFiles(root, { "mixed.txt": "a\r\nb\n" });
  expect(await loop.restore(0)).toMatchObject({ deleted: ["mixed.txt"] });
  await loop.restore("undo");
  expect(readText(root, "mixed.txt")).toBe("a\r\nb\n");
});

test("restores the whole worktree from a subfolder, and keeps that folder", async () => {
  const main = tempRepository({ "top.txt": "1" });
  const linked = join(tempFolder(), "linked");
  userGit(main, "worktree", "add", linked);
  await loopIn(linked).save(0);
  writeFiles(linked, { "top.txt": "2", "app/new.txt": "" });
  writeFiles(main, { "top.txt": "main" });
  expect(await loopIn(join(linked, "app")).restore(0)).toMatchObject({ written: ["top.txt"] });
  expect(readdirSync(join(linked, "app"))).toEqual([]);
  expect(readText(main, "top.txt")).toBe("main");
});

test("spares ignored files and our own", async () => {
  const root = tempRepository({ ".gitignore": "*.env\n" });
  const loop = loopIn(root);
  writeFiles(root, { ".opencode/auto-loop.local.md": "old" });
  await loop.save(0);
  writeFiles(root, { "new/a.txt": "", "new/a.env": "secret", ".opencode/auto-loop.local.md": "new" });
  expect(await loop.restore(0)).toMatchObject({ written: [], deleted: ["new/a.txt"] });
  expect(readText(root, "new/a.env")).toBe("secret");
  expect(readText(root, ".opencode/auto-loop.local.md")).toBe("new");
});

test("keeps a file that only the checkpoint ignores", async () => {
  const root = tempRepository({ ".gitignore": ".env\n", "app/.gitignore": "/data/\n" });
  const loop = loopIn(root);
  writeFiles(root, { ".env": "secret", "app/data/db": "rows" });
  await loop.save(0);
  writeFiles(root, { ".gitignore": "" });
  remove(root, "app/.gitignore");
  expect(await loop.restore(0)).toMatchObject({ deleted: [], skipped: [".env", "app/data/db"] });
  expect([readText(root, ".env"), readText(root, "app/data/db")]).toEqual(["secret", "rows"]);
});

test("keeps a file that only the present ignores, through the undo too", async () => {
  const root = tempRepository({ "a.txt": "" });
  const loop = loopIn(root);
  writeFiles(root, { ".env": "old" });
  await loop.save(0);
  writeFiles(root, { ".gitignore": ".env\n", ".env": "new" });
  expect(await loop.restore(0)).toMatchObject({ written: [], deleted: [".gitignore"], skipped: [".env"] });
  expect(await loop.restore("undo")).toMatchObject({ written: [".gitignore"], deleted: [], skipped: [".env"] });
  expect(readText(root, ".env")).toBe("new");
});

test("swaps files and folders, unless an ignored file is in the way", async () => {
  const root = tempRepository({ ".gitignore": "*.log\n", free: "1", held: "1", "folder/a": "1", "out/a": "1" });
  const loop = loopIn(root);
  await loop.save(0);
  userGit(root, "rm", "-r", "free", "held", "folder", "out");
  writeFiles(root, { "free/a": "", "held/a.log": "kept", folder: "", out: "kept", ".git/info/exclude": "out\n" });
  expect(await loop.restore(0)).toMatchObject({
    written: ["folder/a", "free"],
    deleted: ["folder", "free/a"],
    skipped: ["held", "out/a"],
  });
  expect([readText(root, "held/a.log"), readText(root, "out")]).toEqual(["kept", "kept"]);
});

posixTest("restores modes, links and odd names, and never writes through a link", async () => {
  const root = tempRepository({ "run.sh": "", "lib/a.txt": "ours" });
  const outside = tempFolder({ "a.txt": "theirs" });
  const loop = loopIn(root);
  chmodSync(join(root, "run.sh"), 0o755);
  symlinkSync("run.sh", join(root, "link"));
  await loop.save(0);
  chmodSync(join(root, "run.sh"), 0o644);
  for (const path of ["link", "lib"]) remove(root, path);
  symlinkSync(outside, join(root, "lib"));
  writeFiles(root, { ":(odd) *\n[id].ts": "" });
  expect(await loop.restore(0)).toMatchObject({ deleted: [":(odd) *\n[id].ts", "lib"], skipped: [] });
  expect(statSync(join(root, "run.sh")).mode & 0o100).toBe(0o100);
  expect(readlinkSync(join(root, "link"))).toBe("run.sh");
  expect([readText(root, "lib/a.txt"), readText(outside, "a.txt")]).toEqual(["ours", "theirs"]);
});

test("leaves submodules and nested repositories alone, in whichever state they are one", async () => {
  const root = tempRepository({ "a.txt": "" });
  addSubmodule(root, "module", { "m.txt": "1" });
  writeFiles(root, { "becomes/b.txt": "1", "was/w.txt": "1" });
  userGit(root, "init", "was");
  const loop = loopIn(root);
  await loop.save(0);
  writeFiles(root, { "module/m.txt": "2", "becomes/b.txt": "2" });
  userGit(root, "init", "becomes");
  remove(root, "was/.git");
  expect(await loop.restore(0)).toMatchObject({
    written: [],
    deleted: [],
    skipped: ["becomes", "becomes/b.txt", "module", "was", "was/w.txt"],
  });
  expect(["module/m.txt", "becomes/b.txt", "was/w.txt"].map((path) => readText(root, path))).toEqual(["2", "2", "1"]);
  expect(userGit(root, "fsck", "--no-dangling")).toBe("");
});

test("prunes old checkpoints, but not what a restore saved", async () => {
  const root = tempRepository({ "a.txt": "1" });
  const loop = loopIn(root);
  await loop.save(0);
  writeFiles(root, { "a.txt": "unsaved work" });
  await loop.restore(0);
  await pruneCheckpoints(loop.workspace, Date.now() - 3_600_000);
  expect(await loop.restore(9)).toMatchObject({ iterations: [0] });
  await pruneCheckpoints(loop.workspace, Date.now() + 60_000);
  expect(await loop.restore(0)).toMatchObject({ reason: "no-checkpoint", iterations: [] });
  userGit(root, "gc", "--prune=now");
  await loop.restore("undo");
  expect(readText(root, "a.txt")).toBe("unsaved work");
});
