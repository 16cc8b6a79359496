import { join } from "node:path";
import { expect, test } from "vitest";
import { keepOutOfGit } from "../../src/store/ignore.ts";
import { readText, tempFolder, tempRepository, userGit, writeFiles } from "../support/folders.ts";

function worktree() {
  const folder = join(tempFolder(), "tree");
  userGit(tempRepository({ a: "" }), "worktree", "add", folder);
  return folder;
}

function save(directory) {
  keepOutOfGit({ directory, projectFolder: ".opencode" });
  const names = ["auto-loop.local.md", "auto-loop.ab12.local.md", "auto-loop.json"];
  writeFiles(directory, Object.fromEntries(names.map((name) => [`.opencode/${name}`, ""])));
}

test.each([
  ["a repository", () => tempRepository({ a: "" })],
  ["a subfolder", () => join(tempRepository({ "app/a": "" }), "app")],
  ["a worktree", worktree],
])("in %s, git sees the settings and no state file", (_, create) => {
  const directory = create();
  save(directory);
  expect(userGit(directory, "status", "--short", "-uall")).toBe("?? .opencode/auto-loop.json");
});

test("a later git init sees no state file", () => {
  const directory = tempFolder();
  save(directory);
  userGit(directory, "init");
  expect(userGit(directory, "status", "--short", "-uall")).toBe("?? .opencode/auto-loop.json");
});

test("the user's lines stay, and ours are added once", () => {
  const directory = tempFolder({ ".opencode/.gitignore": "mine" });
  save(directory);
  save(directory);
  expect(readText(directory, ".opencode/.gitignore")).toBe("mine\nauto-loop*.local.md*\nloop.log\n");
});
