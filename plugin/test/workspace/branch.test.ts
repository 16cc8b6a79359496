import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import { makeBranch } from "../../src/workspace/branch.ts";
import { isolate } from "../cli/support.ts";
import { addSubmodule, tempFolder, tempRepository, userGit, writeFiles } from "../support/folders.ts";
import { worked } from "./support.ts";

beforeEach(isolate);

const branch = async (loop, name = "work") => makeBranch(await loop.timeline(), name, (number) => `Turn ${number}`);
const log = (root, range) =>
  userGit(root, "log", "--reverse", "--format=%s:", "--name-status", range).split(/\s+/).join(" ");

test("has a commit for each iteration that changed files, on the commit that the loop started from", async () => {
  const root = tempRepository({ a: "0", b: "0" });
  const start = userGit(root, "rev-parse", "HEAD");
  const loop = await worked(root, [{ a: "1", c: "1" }, {}, { b: null }]);
  userGit(root, "commit", "--all", "-m", "The agent's own");
  const state = () => [
    readFileSync(join(root, ".git/index")),
    userGit(root, "rev-parse", "HEAD"),
    userGit(root, "--no-optional-locks", "status", "-s"),
  ];
  const before = state();
  await branch(loop);
  expect(log(root, `${start}..work`)).toBe("Turn 1: M a A c Turn 3: D b");
  expect([userGit(root, "rev-parse", "work~2"), state()]).toEqual([start, before]);
});

test("keeps the user's edits apart, and their untracked files out", async () => {
  const root = tempRepository({ a: "0", b: "0" });
  writeFiles(root, { a: "mine", b: null, ".env": "secret" });
  const loop = await worked(root, [{ c: "1", ".env": "changed" }]);
  writeFiles(root, { "key.pem": "secret", c: "mine" });
  await loop.save();
  writeFiles(root, { c: "2" });
  await loop.save(2);
  expect((await branch(loop)).leftOut).toEqual([".env"]);
  expect(log(root, "HEAD..work")).toBe(
    "Changes from before the loop: M a D b Turn 1: A c Changes from between two turns: M c Turn 2: M c",
  );
});

test("converts files as git add would, and leaves submodules and a sparse cone as they were", async () => {
  const root = tempRepository({ ".gitattributes": "*.txt text\n", "in/same.txt": "0\r\n", "out/b": "0" });
  addSubmodule(root, "module", { m: "0" });
  userGit(root, "commit", "-m", "Add the module");
  userGit(root, "sparse-checkout", "set", "in");
  const { leftOut } = await branch(await worked(root, [{ "in/new.txt": "a\r\nb\r\n", "module/m": "1" }]));
  expect([log(root, "HEAD..work"), userGit(root, "show", "work:in/new.txt"), leftOut]).toEqual([
    "Turn 1: A in/new.txt",
    "a\nb",
    ["module/m"],
  ]);
});

test("starts a repository that has no commit", async () => {
  const root = tempRepository();
  await branch(await worked(root, [{ a: "1" }]));
  expect(log(root, "work")).toBe("Turn 1: A a");
});

test.each([
  ["taken", [{ a: "1" }], "There is a branch taken already"],
  ["taken/below", [{ a: "1" }], "in the way"],
  ["two words", [{ a: "1" }], "can't be the name"],
  ["work", [{}], "changed no file"],
])("refuses the branch %j of %j", async (name, iterations, message) => {
  const root = tempRepository({ a: "0" });
  userGit(root, "branch", "taken");
  await expect(branch(await worked(root, iterations), name)).rejects.toThrow(message);
});

test("needs a repository", async () => {
  await expect(branch(await worked(tempFolder(), [{ a: "1" }]))).rejects.toThrow("needs a git repository");
});
