import { execFile, execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, renameSync, rmSync, symlinkSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { MANIFEST } from "../../src/workspace/manifest.ts";
import { Workspace } from "../../src/workspace/workspace.ts";
import { addSubmodule, tempFolder, tempRepository, userGit, writeFiles } from "../support/folders.ts";

const open = (directory: string) => new Workspace(directory, join(tempFolder(), "store"));
const filesIn = async ({ repository }, tree: string) =>
  (await repository.git(["ls-tree", "-r", "--name-only", tree]))
    .split("\n")
    .filter((path) => path && path !== MANIFEST);
const filesNow = async (workspace) => filesIn(workspace, await workspace.snapshot());

/** Calls `before` ahead of each git command on one of the workspace's own indexes. */
function watchIndex({ repository }, before) {
  const withIndex = repository.withIndex.bind(repository);
  const watched = (index) => ({
    ...index,
    git(args, input) {
      before(args);
      return index.git(args, input);
    },
  });
  vi.spyOn(repository, "withIndex").mockImplementation((root, use) => withIndex(root, (index) => use(watched(index))));
}

describe.each([
  ["in git", tempRepository],
  ["without git", tempFolder],
])("%s", (_, create) => {
  test("the id follows the content, not the times", async () => {
    const root = create({ "a.txt": "one" });
    const workspace = open(root);
    const first = await workspace.snapshot();
    writeFiles(root, { "a.txt": "two" });
    expect(await workspace.snapshot()).not.toBe(first);
    writeFiles(root, { "a.txt": "one" });
    expect(await workspace.snapshot()).toBe(first);
    expect(await open(create({ "a.txt": "one" })).snapshot()).toBe(first);
  });

  test("our own files don't count, but the settings do", async () => {
    const root = create({ "a.txt": "" });
    const workspace = open(root);
    const before = await workspace.snapshot();
    writeFiles(root, {
      ".opencode/auto-loop.local.md": "",
      ".opencode/auto-loop.x1.local.md.123": "",
      "app/.pi/auto-loop.local.md": "",
      ".pi/loop.log": "",
      ".opencode/auto-loop.json": "{}",
    });
    expect((await workspace.changes(before, await workspace.snapshot())).files).toEqual([".opencode/auto-loop.json"]);
  });

  test("names the files that differ between any two snapshots", async () => {
    const root = create({ "edited.txt": "1", "gone.txt": "1", "same.txt": "1" });
    const workspace = open(root);
    const first = await workspace.snapshot();
    writeFiles(root, { "edited.txt": "2", "same.txt": "2" });
    const second = await workspace.snapshot();
    writeFiles(root, { "same.txt": "1", "sub/né w.txt": "1" });
    rmSync(join(root, "gone.txt"));
    const third = await workspace.snapshot();
    expect((await workspace.changes(first, third)).files).toEqual(["edited.txt", "gone.txt", "sub/né w.txt"]);
    expect((await workspace.changes(second, first)).files).toEqual(["edited.txt", "same.txt"]);
  });

  test("an unknown snapshot can't be compared", async () => {
    const workspace = open(create({ "a.txt": "" }));
    const now = await workspace.snapshot();
    for (const unknown of ["1".repeat(40), "files-1", "--help"]) {
      await expect(workspace.changes(unknown, now)).rejects.toThrow();
      await expect(workspace.diff(unknown, now, 100)).rejects.toThrow();
    }
  });

  test.skipIf(process.platform === "win32")("copes with files that turn into folders, links and pipes", async () => {
    const root = create({ file: "1", "folder/a": "1", pipe: "1" });
    const workspace = open(root);
    const before = await workspace.snapshot();
    for (const name of ["file", "pipe"]) rmSync(join(root, name));
    writeFiles(root, { "file/inner": "1" });
    renameSync(join(root, "folder"), join(root, "moved"));
    symlinkSync("moved", join(root, "folder"));
    execFileSync("mkfifo", [join(root, "pipe")]);
    const after = await workspace.snapshot();
    const { files } = await workspace.changes(before, after);
    expect(files).toEqual(["file", "file/inner", "folder", "folder/a", "moved/a", "pipe"]);
    expect(await open(root).snapshot()).toBe(after);
  });
});

describe("a git workspace", () => {
  test("holds tracked and untracked files, and follows the ignore rules as they change", async () => {
    const root = tempRepository({ "tracked.log": "" });
    writeFiles(root, { "untracked.log": "", "new.txt": "" });
    const workspace = open(root);
    expect(await filesNow(workspace)).toEqual(["new.txt", "tracked.log", "untracked.log"]);
    writeFiles(root, { ".gitignore": "*.log\n" });
    expect(await filesNow(workspace)).toEqual([".gitignore", "new.txt", "tracked.log"]);
  });

  test("keeps its id through a commit, and leaves the user's index alone", async () => {
    const root = tempRepository({ "a.txt": "1" });
    writeFiles(root, { "a.txt": "2", "b.txt": "" });
    const index = readFileSync(join(root, ".git/index"));
    const workspace = open(root);
    const before = await workspace.snapshot();
    expect(readFileSync(join(root, ".git/index"))).toEqual(index);
    userGit(root, "add", "--all");
    userGit(root, "commit", "-m", "More");
    expect(await workspace.snapshot()).toBe(before);
  });

  test("sees quick edits of the same size, even where the user's index hides them", async () => {
    const root = tempRepository({ "a.txt": "0" });
    userGit(root, "update-index", "--assume-unchanged", "a.txt");
    userGit(root, "config", "core.ignoreStat", "true");
    const workspace = open(root);
    const ids = new Set();
    for (const content of "12345") {
      writeFiles(root, { "a.txt": content });
      ids.add(await workspace.snapshot());
    }
    expect(ids.size).toBe(5);
  });

  test("covers the whole repository from a subfolder of a linked worktree", async () => {
    const linked = join(tempFolder(), "linked");
    userGit(tempRepository({ "app/a.txt": "", "top.txt": "" }), "worktree", "add", linked);
    const workspace = open(join(linked, "app"));
    const before = await workspace.snapshot();
    writeFiles(linked, { "top.txt": "changed" });
    expect((await workspace.changes(before, await workspace.snapshot())).files).toEqual(["top.txt"]);
  });

  test("works from `git init` on, with no commit and no file", async () => {
    const root = tempFolder();
    const workspace = open(root);
    await workspace.snapshot();
    userGit(root, "init");
    const empty = await workspace.snapshot();
    writeFiles(root, { "a.txt": "1\n" });
    expect(await workspace.changes(empty, await workspace.snapshot())).toEqual({
      files: ["a.txt"],
      added: 1,
      removed: 0,
    });
  });

  test("works in a sparse checkout with a split index", async () => {
    const root = tempRepository({ "in/a.txt": "", "out/b.txt": "" });
    userGit(root, "sparse-checkout", "set", "in");
    userGit(root, "config", "core.splitIndex", "true");
    const gitFiles = readdirSync(join(root, ".git"));
    expect(await filesNow(open(root))).toEqual(["in/a.txt"]);
    expect(readdirSync(join(root, ".git"))).toEqual(gitFiles);
  });

  test("sees uncommitted work in submodules and nested repositories", async () => {
    const root = tempRepository({ "a.txt": "" });
    addSubmodule(root, "module", { "m.txt": "1" });
    addSubmodule(root, "absent", { "m.txt": "1" });
    userGit(root, "submodule", "deinit", "--force", "absent");
    userGit(root, "init", "nested");
    const workspace = open(root);
    const before = await workspace.snapshot();
    expect(await workspace.snapshot()).toBe(before);
    writeFiles(root, { "module/m.txt": "2", "nested/n.txt": "" });
    expect((await workspace.changes(before, await workspace.snapshot())).files).toEqual([
      "module/m.txt",
      "nested/n.txt",
    ]);
  });

  test("gives one id to concurrent calls and processes", async () => {
    const root = tempRepository({ "a.txt": "1" });
    const workspace = open(root);
    await workspace.snapshot();
    writeFiles(root, { "a.txt": "2" });
    const script = `
      const [source, ...folders] = process.argv.slice(1);
      require("jiti").createJiti(source).import(source).then(async (m) => {
        for (let n = 0; n < 5; n++) console.log(await new m.Workspace(...folders).snapshot());
      });`;
    const source = fileURLToPath(new URL("../../src/workspace/workspace.ts", import.meta.url));
    const inProcess = async () =>
      (
        await promisify(execFile)(process.execPath, ["-e", script, source, root, dirname(workspace.repository.folder)])
      ).stdout.split(/\s+/, 5);
    const ids = await Promise.all([inProcess(), inProcess(), ...Array.from({ length: 6 }, () => workspace.snapshot())]);
    expect(new Set(ids.flat())).toEqual(new Set([await open(root).snapshot()]));
  });

  test("sees what another process's snapshot has taken in since its own last one", async () => {
    const root = tempRepository({ "a.txt": "1" });
    const workspace = open(root);
    const first = await workspace.snapshot();
    writeFiles(root, { "a.txt": "22" });
    const theirs = await new Workspace(root, dirname(workspace.repository.folder)).snapshot();
    expect(theirs).not.toBe(first);
    expect(await workspace.snapshot()).toBe(theirs);
  });

  test("takes in a file that was away just while the last snapshot read it", async () => {
    const root = tempRepository({ "a.txt": "" });
    const workspace = open(root);
    await workspace.snapshot();
    writeFiles(root, { "saved.txt": "1" });
    watchIndex(workspace, (args) => args.includes("update-index") && rmSync(join(root, "saved.txt"), { force: true }));
    expect(await filesNow(workspace)).toEqual(["a.txt"]);
    vi.restoreAllMocks();
    writeFiles(root, { "saved.txt": "1" });
    expect(await filesNow(workspace)).toEqual(["a.txt", "saved.txt"]);
  });

  test("asks git no more than it must for a later snapshot", async () => {
    const root = tempRepository({ "a.txt": "1" });
    const workspace = open(root);
    await workspace.snapshot();
    const commands = [];
    watchIndex(workspace, (args) => commands.push(args.find((arg) => /^\w+-\w+$/.test(arg))));
    await workspace.snapshot();
    expect(commands.splice(0)).toEqual(["diff-files"]);
    writeFiles(root, { "a.txt": "22" });
    await workspace.snapshot();
    expect(commands).toEqual(["diff-files", "update-index", "write-tree"]);
  });

  test("shares a snapshot only while it is being taken", async () => {
    const root = tempRepository({ "a.txt": "1" });
    const workspace = open(root);
    const taking = workspace.snapshot();
    expect(workspace.currentSnapshot()).toBe(taking);
    const first = await taking;
    writeFiles(root, { "a.txt": "22" });
    expect(await workspace.currentSnapshot()).not.toBe(first);
  });

  test("heals after stale locks and a damaged index", async () => {
    const root = tempRepository({ "a.txt": "" });
    writeFiles(root, { "untracked.txt": "only here" });
    const workspace = open(root);
    const { folder } = workspace.repository;
    const id = await workspace.snapshot();
    writeFiles(folder, { index: "torn", "index.lock": "", "scratch/git-old/index.lock": "" });
    writeFiles(root, { ".git/index.lock": "" });
    utimesSync(join(folder, "scratch/git-old"), 1, 1);
    expect(await workspace.snapshot()).toBe(id);
    expect(existsSync(join(folder, "scratch/git-old"))).toBe(false);
  });

  test("counts lines and gives a diff within its limit", async () => {
    const root = tempRepository({ "a.txt": "one\ntwo\n" });
    userGit(root, "config", "color.ui", "always");
    userGit(root, "config", "diff.external", "false");
    const workspace = open(root);
    const from = await workspace.snapshot();
    writeFiles(root, { "a.txt": "one\n2\n", "b.png": Buffer.from([0, 1]), "c.txt": "😀😀😀\n".repeat(1000) });
    const to = await workspace.snapshot();
    expect(await workspace.changes(from, to)).toEqual({ files: ["a.txt", "b.png", "c.txt"], added: 1001, removed: 1 });
    expect(await workspace.diff(from, to, 100_000)).toMatch(/\n-two\n\+2\n.*😀\n$/su);
    expect(await workspace.diff(to, to, 100)).toBe("");
    for (const maxBytes of [1000, 1001, 1002, 1003]) {
      const diff = `${await workspace.diff(from, to, maxBytes)}`;
      expect(Buffer.byteLength(diff)).toBeLessThanOrEqual(maxBytes);
      expect(diff).toMatch(/^diff[^\ufffd]+\[… diff cut …\]$/);
    }
  });
});

test.each([tempFolder, tempRepository])("skips dependencies and caches (%#)", async (create) => {
  const root = create({ "a.py": "" });
  writeFiles(root, { "node_modules/x/index.js": "", "src/__pycache__/a.pyc": "" });
  expect(await filesNow(open(root))).toEqual(["a.py"]);
});

test("the home folder is never a root", async () => {
  const home = tempRepository({ ".bashrc": "", "project/a.txt": "" });
  for (const name of ["HOME", "USERPROFILE"]) vi.stubEnv(name, home);
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(await filesNow(open(join(home, "project")))).toEqual(["a.txt"]);
  await expect(open(home).snapshot()).rejects.toThrow("home folder");
});
