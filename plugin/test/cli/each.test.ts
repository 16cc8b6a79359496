import { existsSync, rmSync } from "node:fs";
import { beforeEach, describe, expect, test, vi } from "vitest";
import { runEach } from "../../src/cli/each/index.ts";
import { setUpBatch } from "../../src/cli/each/setup.ts";
import { markdownTable } from "../../src/cli/each/table.ts";
import { Output } from "../../src/cli/run/output.ts";
import { LAYOUTS } from "../../src/system/paths.ts";
import { Worktree } from "../../src/workspace/worktree.ts";
import { addSubmodule, readText, tempFolder, tempRepository, userGit, writeFiles } from "../support/folders.ts";
import { isolate } from "./support.ts";

beforeEach(isolate);

const plan = (root, task, options = {}, flags = {}) =>
  setUpBatch(LAYOUTS.opencode(root), task, flags, { each: "list", ...options });

describe("the plan", () => {
  test.each([
    ["Fix {item}, then test {item}", "Fix $& {item}, then test $& {item}"],
    ["Fix this", "Fix this\n\n$& {item}"],
    ["", "$& {item}"],
  ])("the task %j gets the item as text, once for each distinct line", async (task, expected) => {
    const root = tempRepository({ list: "\ufeff# note\r\n$& {item}\r\n\r\n$& {item}\r\n" });
    expect((await plan(root, task)).items.map((item) => item.task)).toEqual([expected]);
  });

  test("items that look alike get branches of their own that git accepts", async () => {
    const root = tempRepository({ list: "a/b\na..b\nA B\n日本\n-x.lock\n" });
    const names = (await plan(root, "Fix {item}")).items.map(({ name }) => name);
    expect(new Set(names).size).toBe(5);
    for (const name of names) expect(userGit(root, "check-ref-format", "--branch", name)).toBe(name);
  });

  test("shards cover the list once, and hold still when it is edited", async () => {
    const lines = Array.from({ length: 30 }, (_, i) => `item ${i}`);
    const root = tempRepository({ list: lines.join("\n") });
    const shards = () =>
      Promise.all(
        [1, 2, 3].map(async (k) => (await plan(root, "", { shard: `${k}/3` })).items.map(({ text }) => text)),
      );
    const before = await shards();
    expect(before.flat().sort()).toEqual(lines.toSorted());
    expect(before.every((shard) => shard.length > 0)).toBe(true);
    writeFiles(root, { list: lines.slice(1).join("\n") });
    expect(await shards()).toEqual(before.map((shard) => shard.filter((text) => text !== "item 0")));
  });

  test.each([
    [[["branch", "auto-loop"]], "The branch auto-loop is in the way"],
    [
      [
        ["config", "commit.gpgSign", "true"],
        ["config", "gpg.program", "no-such-program"],
      ],
      "git can't sign one here",
    ],
  ])("what can't work is refused up front: %j", async (commands, message) => {
    const root = tempRepository({ list: "a" });
    for (const command of commands) userGit(root, ...command);
    await expect(plan(root, "Fix")).rejects.toThrow(message);
  });

  test("a plan whose tasks build on each other is left to --tasks", async () => {
    const root = tempRepository({ list: "- [ ] a\n- [ ] b\n  Depends on: 1\n" });
    await expect(plan(root, "")).rejects.toThrow("--tasks list --parallel");
  });

  test("a limit in the settings is the whole run's too", async () => {
    const root = tempRepository({ list: "a", ".opencode/auto-loop.json": '{"maxCost": 3}' });
    expect((await plan(root, "", {}, { maxTokens: 2000 })).budget).toEqual({ cost: 3, tokens: 2000 });
  });
});

describe("a worktree", () => {
  async function open(files = {}) {
    const root = tempRepository({ file: "one", ...files });
    const worktree = new Worktree(root, `${tempFolder()}/item`, "auto-loop/item");
    await worktree.open("HEAD");
    return { root, worktree };
  }

  test("stays while it has unsaved work, even if git is told not to show it", async () => {
    const { root, worktree } = await open();
    userGit(root, "config", "status.showUntrackedFiles", "no");
    writeFiles(worktree.path, { fresh: "work" });
    await worktree.remove();
    expect(readText(worktree.path, "fresh")).toBe("work");
    await worktree.commit("Save", false);
    await worktree.remove();
    expect([existsSync(worktree.path), userGit(root, "show", "auto-loop/item:fresh")]).toEqual([false, "work"]);
  });

  test("stays while the user has it locked", async () => {
    const { root, worktree } = await open();
    userGit(root, "worktree", "lock", worktree.path);
    await worktree.remove();
    expect(readText(worktree.path, "file")).toBe("one");
  });

  test("keeps what the set-up made out of the commit, unless the agent changed a tracked file again", async () => {
    const { root, worktree } = await open({ lock: "1", config: "1" });
    writeFiles(worktree.path, { ".env": "secret", lock: "set-up", config: "set-up" });
    await worktree.noteReady();
    writeFiles(worktree.path, { config: "agent", fresh: "work" });
    await worktree.commit("Save", false);
    expect(userGit(root, "diff", "--name-only", "HEAD", "auto-loop/item")).toBe("config\nfresh");
    expect(await worktree.remove()).toEqual({ unsaved: [], deleted: ["lock", ".env"] });
    expect(existsSync(worktree.path)).toBe(false);
  });

  test("commits no file that was there ignored, though the agent has it shown and staged", async () => {
    const { root, worktree } = await open({ ".gitignore": ".env\nkeys/\n", "old/file": "1", untrack: "1" });
    writeFiles(worktree.path, { ".env": "secret", "keys/one": "secret" });
    await worktree.noteReady();
    rmSync(`${worktree.path}/old`, { recursive: true });
    writeFiles(worktree.path, { ".gitignore": "untrack\n", old: "a file now" });
    userGit(worktree.path, "add", ".env");
    userGit(worktree.path, "rm", "--cached", "untrack");
    await worktree.commit("Save", false);
    expect(userGit(root, "ls-tree", "-r", "--name-only", "auto-loop/item")).toBe(".gitignore\nfile\nold");
  });

  test("stays for an ignored result, and not for dependencies", async () => {
    const { worktree } = await open({ ".gitignore": "out/\nnode_modules/\n" });
    writeFiles(worktree.path, { "out/made-by-set-up": "" });
    await worktree.noteReady();
    await vi.waitUntil(() => Date.now() > worktree.progress.readyAt + 20, 30_000);
    writeFiles(worktree.path, { "out/result.csv": "42", "node_modules/a/index.js": "" });
    expect(await worktree.remove()).toEqual({ unsaved: ["out/"], deleted: [] });
    rmSync(`${worktree.path}/out`, { recursive: true });
    expect(await worktree.remove()).toEqual({ unsaved: [], deleted: ["node_modules/"] });
  });

  test.each([
    ["nothing", true, () => {}, []],
    ["a file in one that was never fetched", false, (folder) => writeFiles(folder, { "m.txt": "2" }), ["module"]],
    ["an edit", true, (folder) => writeFiles(folder, { "m.txt": "2" }), ["module"]],
    ["a commit", true, (folder) => userGit(folder, "commit", "--allow-empty", "-m", "Mine"), ["module"]],
  ])("finds work in a submodule: %s", async (_, isFetched, work, edited) => {
    const root = tempRepository({ file: "one" });
    addSubmodule(root, "module", { "m.txt": "1" });
    userGit(root, "commit", "-m", "Add the module");
    const worktree = new Worktree(root, `${tempFolder()}/item`, "auto-loop/item");
    await worktree.open("HEAD");
    if (isFetched) userGit(worktree.path, "-c", "protocol.file.allow=always", "submodule", "update", "--init");
    work(`${worktree.path}/module`);
    expect(await worktree.editedSubmodules()).toEqual(edited);
  });

  test("commits nothing once the agent has left its branch", async () => {
    const { worktree } = await open();
    userGit(worktree.path, "checkout", "--detach");
    await expect(worktree.commit("Save", true)).rejects.toThrow("no longer on auto-loop/item");
  });

  test.each([
    [{ prepared: true }, "mended", undefined],
    [{ prepared: true, loopId: "a1" }, "one", true],
  ])("follows the user's commits until its loop has started: %j", async (progress, text, prepared) => {
    const { root, worktree } = await open();
    worktree.note(progress);
    writeFiles(root, { file: "mended" });
    userGit(root, "commit", "--all", "-m", "Mend");
    await worktree.open(userGit(root, "rev-parse", "HEAD"));
    expect([readText(worktree.path, "file"), worktree.progress.prepared]).toEqual([text, prepared]);
  });

  test("comes back with its branch's work after its folder was deleted, and needs its set-up again", async () => {
    const { worktree } = await open();
    writeFiles(worktree.path, { file: "two" });
    await worktree.commit("Save", false);
    worktree.note({ prepared: true, loopId: "a1" });
    rmSync(worktree.path, { recursive: true });
    await worktree.open("HEAD");
    expect([readText(worktree.path, "file"), worktree.progress]).toEqual(["two", {}]);
  });
});

test.skipIf(process.platform === "win32")("a failed set-up fails its item, and the next item is tried", async () => {
  const root = tempRepository({ list: "a; echo\nb" });
  let written = "";
  const write = (text) => {
    written += text;
  };
  const server = async () => ({ loss: () => undefined });
  const run = { server, host: "opencode", signal: new AbortController().signal, output: new Output({ write }, true) };
  const { exitCode } = await runEach(run, await plan(root, "", {}, { setup: 'echo "no $AUTO_LOOP_ITEM"; exit 9' }));
  expect(exitCode).toBe(1);
  expect(JSON.parse(written.trim().split("\n").at(-1)).items).toMatchObject([
    { outcome: "error", reason: "--setup failed (exit code 9):\nno a; echo" },
    { outcome: "error", reason: "--setup failed (exit code 9):\nno b" },
  ]);
});

test("an item can't break out of its cell", () => {
  const row = { item: "a|b\u001b[2J", outcome: "completed", branch: "x", cost: 1 };
  expect(markdownTable([row]).split("\n")[2]).toBe("| a\\|b | completed | x | $1.00 |");
});
