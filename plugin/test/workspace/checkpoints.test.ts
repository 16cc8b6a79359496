import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readlinkSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
} from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { pruneCheckpoints } from "../../src/workspace/checkpoints.ts";
import { pruneFormat1 } from "../../src/workspace/format-1.ts";
import { revertIteration } from "../../src/workspace/taking-back.ts";
import { addSubmodule, readText, tempFolder, tempRepository, userGit, writeFiles } from "../support/folders.ts";
import { loopIn, worked } from "./support.ts";

afterEach(() => vi.unstubAllEnvs());

const remove = (root: string, path: string) => rmSync(join(root, path), { recursive: true });
const posixTest = test.skipIf(process.platform === "win32");

test("restores an iteration, and undoes that", async () => {
  const root = tempRepository({ "edited.txt": "1", "gone.txt": "1", "same.txt": "1" });
  const loop = loopIn(root);
  await loop.save(0);
  writeFiles(root, { "edited.txt": "2", "new/deep/né w.txt": "2" });
  remove(root, "gone.txt");
  const present = await loop.workspace.snapshot();
  userGit(root, "gc", "--prune=now");

  const restored = { written: ["edited.txt", "gone.txt"], deleted: ["new/deep/né w.txt"], skipped: [] };
  expect(await loop.restore(0)).toEqual({ ...restored, outside: [] });
  expect(userGit(root, "status", "--porcelain")).toBe("");
  expect(existsSync(join(root, "new"))).toBe(false);

  expect(await loop.restore(0)).toMatchObject({ written: [], deleted: [] });
  await loop.restore("undo");
  expect(await loop.workspace.snapshot()).toBe(present);
});

test("undo walks back through every restore, and keeps what was edited since", async () => {
  const root = tempRepository({ a: "0" });
  const loop = await worked(root, [{ a: "1" }, { a: "2" }]);
  writeFiles(root, { a: "mine" });
  for (const iteration of [1, 0]) await loop.restore(iteration);
  writeFiles(root, { a: "mine too" });
  const { keptAs } = await loop.restore("undo");
  expect(readText(root, "a")).toBe("1");
  expect((await loop.restore("undo")).keptAs).toBeUndefined();
  expect(readText(root, "a")).toBe("mine");
  await expect(loop.restore("undo")).rejects.toThrow("no restore or take-back to undo");
  await loop.restore(keptAs);
  expect(readText(root, "a")).toBe("mine too");
});

test("edits during a pause belong to the iteration that the files stood on, and not to the next", async () => {
  const root = tempRepository({ a: "0" });
  const loop = await worked(root, [{ a: "1" }, { a: "2" }]);
  await loop.restore(1);
  writeFiles(root, { mine: "kept" });
  await loop.save();
  writeFiles(root, { a: "3", mine: "spoilt" });
  await loop.save(3);
  await loop.restore(1);
  expect([readText(root, "a"), readText(root, "mine")]).toEqual(["1", "kept"]);
  await loop.restore(2);
  expect([readText(root, "a"), existsSync(join(root, "mine"))]).toEqual(["2", false]);
});

test("nothing enters the user's repository, and its gc after a rewritten history takes nothing", async () => {
  const root = tempRepository({ a: "only in the first commit" });
  const inRepository = () => readdirSync(join(root, ".git"), { recursive: true }).sort();
  const before = inRepository();
  writeFiles(root, { ".env": "secret" });
  const loop = await worked(root, [{ a: "1" }]);
  expect(inRepository()).toEqual(before);
  userGit(root, "commit", "--all", "--amend", "-m", "Rewritten");
  userGit(root, "reflog", "expire", "--expire=now", "--all");
  userGit(root, "gc", "--prune=now");
  await loop.restore(0);
  expect(readText(root, "a")).toBe("only in the first commit");
  expect(await loop.workspace.repository.git(["rev-list", "--count", "--all"])).toBe("3\n");
  expect(await loop.workspace.repository.git(["fsck", "--no-dangling"])).toBe("");
  if (process.platform !== "win32") expect(statSync(loop.workspace.repository.folder).mode & 0o777).toBe(0o700);
});

posixTest("brings back exact bytes and modes, and runs no filter", async () => {
  const root = tempRepository({ ".gitattributes": "*.txt text=auto\n*.up filter=up\n*.bin filter=lfs\n" });
  userGit(root, "config", "filter.up.clean", "tr a-z A-Z");
  const files = { "crlf.txt": "a\r\nb\r\n", "a.up": "lower", "big.bin": "data", key: "secret", same: "" };
  writeFiles(root, files);
  chmodSync(join(root, "key"), 0o600);
  // Old enough for git to trust its index.
  for (const path of Object.keys(files)) utimesSync(join(root, path), 1e9, 1e9);
  userGit(root, "add", "--all");
  userGit(root, "commit", "-m", "More");
  for (const filter of ["up", "lfs"]) {
    for (const way of ["clean", "smudge"]) userGit(root, "config", `filter.${filter}.${way}`, "touch .git/ran; false");
    userGit(root, "config", `filter.${filter}.required`, "true");
  }
  const modes = () => ["key", "same"].map((path) => statSync(join(root, path)).mode);
  const before = modes();
  const loop = await worked(root, [{ "crlf.txt": "", "a.up": "", "big.bin": "", key: null }]);
  chmodSync(join(root, "same"), 0o400);
  await loop.restore(0);
  expect(Object.keys(files).map((path) => readText(root, path))).toEqual(Object.values(files));
  expect([modes(), existsSync(join(root, ".git/ran"))]).toEqual([before, false]);
  await loop.restore("undo");
  expect(statSync(join(root, "same")).mode & 0o777).toBe(0o400);
});

test("leaves a sparse cone as it is", async () => {
  const root = tempRepository({ "in/a": "0", "out/b": "0" });
  userGit(root, "sparse-checkout", "set", "--sparse-index", "in");
  await (await worked(root, [{ "in/a": "1" }])).restore(0);
  expect([readText(root, "in/a"), existsSync(join(root, "out")), userGit(root, "status", "-s")]).toEqual([
    "0",
    false,
    "",
  ]);
});

test("leaves a large untracked file out, says so, and never deletes it", async () => {
  const large = Buffer.alloc(21 * 1024 * 1024);
  const root = tempRepository({ tracked: large });
  writeFiles(root, { "data.db": large });
  const loop = loopIn(root);
  expect(await loop.save(0)).toEqual([expect.stringContaining("leave out data.db")]);
  writeFiles(root, { "data.db": "small now", tracked: "" });
  expect(await loop.restore(0)).toMatchObject({ written: ["tracked"], deleted: [], skipped: ["data.db"] });
});

test("goes on in a repository that git won't open, and says why", async () => {
  const root = tempRepository({ a: "0" });
  userGit(root, "config", "core.repositoryFormatVersion", "99");
  const loop = loopIn(root);
  expect(await loop.save(0)).toEqual([expect.stringMatching(/does not open this repository.*99/)]);
  writeFiles(root, { a: "1" });
  expect(await loop.restore(0)).toMatchObject({ written: ["a"] });
});

describe("a revert", () => {
  const lines = (first, last) => `${first}\n2\n3\n4\n5\n6\n7\n8\n${last}\n`;

  test("takes back one iteration, keeps the later ones and can be undone", async () => {
    const root = tempRepository({ a: lines(1, 9), gone: Buffer.from([0xe9, 0]) });
    const loop = await worked(root, [
      { a: lines("one", 9), made: "", gone: null },
      { a: lines("one", "nine"), later: "" },
    ]);
    const before = await loop.workspace.snapshot();
    expect(await revertIteration(await loop.timeline(), 1)).toMatchObject({
      written: ["a", "gone"],
      deleted: ["made"],
    });
    expect([readText(root, "a"), readText(root, "later")]).toEqual([lines(1, "nine"), ""]);
    await loop.restore("undo");
    expect(await loop.workspace.snapshot()).toBe(before);
  });

  test.each([[{ a: "2" }], [{ a: null }]])("changes nothing on a conflict with %j", async (later) => {
    const loop = await worked(tempRepository({ a: "0", b: "0" }), [{ a: "1", b: "1" }, later]);
    const before = await loop.workspace.snapshot();
    await expect(revertIteration(await loop.timeline(), 1)).rejects.toThrow(/conflict.*in: a\. Nothing was changed/);
    expect(await loop.workspace.snapshot()).toBe(before);
    await expect(loop.restore("undo")).rejects.toThrow("no restore or take-back to undo");
  });
});

describe("checkpoints of format 1", () => {
  /** As that format saved them: through the repository's conversions, under refs/auto-loop. */
  function saveAsFormat1(root, name, files) {
    writeFiles(root, files);
    userGit(root, "add", "--all");
    userGit(
      root,
      "update-ref",
      `refs/auto-loop/loop-1/${name}`,
      userGit(root, "commit-tree", "-m", name, userGit(root, "write-tree")),
    );
  }

  test("restore, and so does what their last restore saved", async () => {
    const root = tempRepository({ ".gitattributes": "*.bat eol=crlf\n", "app/a.bat": "0\r\n", top: "0" });
    saveAsFormat1(root, "0", {});
    saveAsFormat1(root, "1", { "app/a.bat": "1\r\n", "app/new": "", top: "1" });
    saveAsFormat1(root, "undo/1", { "app/a.bat": "mine\r\n" });
    const loop = loopIn(join(root, "app"));
    expect(await loop.restore(0)).toMatchObject({ written: ["app/a.bat"], deleted: ["app/new"], outside: ["top"] });
    expect(readText(root, "app/a.bat")).toBe("0\r\n");
    await loop.restore("undo");
    writeFiles(root, { "app/a.bat": "" });
    await loop.restore("undo");
    expect(readText(root, "app/a.bat")).toBe("mine\r\n");
  });

  test("are pruned, but not what a restore saved", async () => {
    const root = tempRepository({ a: "0" });
    for (const name of ["0", "undo/1"]) saveAsFormat1(root, name, {});
    const left = async (olderThan) => {
      await pruneFormat1(loopIn(root).workspace, olderThan);
      return userGit(root, "for-each-ref", "--format=%(refname:lstrip=3)", "refs/auto-loop");
    };
    expect([await left(Date.now() - 60_000), await left(Date.now() + 60_000)]).toEqual(["0\nundo/1", "undo/1"]);
  });
});

test("refuses with the iterations that exist", async () => {
  const root = tempRepository({ "a.txt": "" });
  const loop = loopIn(root, "odd id../x");
  for (const iteration of [0, 2, 10]) await loop.save(iteration);
  await loopIn(root, "odd", loop.workspace).save(5);
  await expect(loop.restore(5)).rejects.toThrow("no checkpoint 5. It has: 0; 2; 10.");
});

test("serves a folder without git, and writes nothing into it", async () => {
  const root = tempFolder({ "a.txt": "0" });
  await (await worked(root, [{ "a.txt": "1", "b.txt": "" }])).restore(0);
  expect([readdirSync(root), readText(root, "a.txt")]).toEqual([["a.txt"], "0"]);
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
  await pruneCheckpoints(loop.workspace, Date.now() + 60_000, []);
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

test("touches only the project's folder, keeps that folder, and names what differs outside it", async () => {
  const main = tempRepository({ "top.txt": "1" });
  const linked = join(tempFolder(), "linked");
  userGit(main, "worktree", "add", linked);
  mkdirSync(join(linked, "app"));
  const loop = loopIn(join(linked, "app"));
  await loop.save(0);
  writeFiles(linked, { "top.txt": "2", "other/new.txt": "", "app/new.txt": "" });
  expect(await loop.restore(0)).toMatchObject({
    written: [],
    deleted: ["app/new.txt"],
    outside: ["other/new.txt", "top.txt"],
  });
  expect([readdirSync(join(linked, "app")), readText(linked, "top.txt")]).toEqual([[], "2"]);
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

test("leaves submodules and nested repositories alone", async () => {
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
    skipped: ["becomes/b.txt", "module/m.txt"],
  });
  expect(["module/m.txt", "becomes/b.txt", "was/w.txt"].map((path) => readText(root, path))).toEqual(["2", "2", "1"]);
  expect(userGit(root, "fsck", "--no-dangling")).toBe("");
});

test("prunes old checkpoints, but not those of a loop at work or with a restore", async () => {
  const root = tempRepository({ "a.txt": "1" });
  const loop = await worked(root, []);
  const others = ["old", "at-work"].map((id) => loopIn(root, id, loop.workspace));
  for (const other of others) await other.save(0);
  writeFiles(root, { "a.txt": "unsaved work" });
  await loop.restore(0);
  const counts = async (olderThan) => {
    await pruneCheckpoints(loop.workspace, olderThan, ["at-work"]);
    return Promise.all(others.map(async ({ timeline }) => (await timeline()).checkpoints.length));
  };
  expect([await counts(Date.now() - 3_600_000), await counts(Date.now() + 60_000)]).toEqual([
    [1, 1],
    [0, 1],
  ]);
  await loop.restore("undo");
  expect(readText(root, "a.txt")).toBe("unsaved work");
});
