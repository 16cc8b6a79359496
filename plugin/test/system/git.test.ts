import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { git, repositoryRoot } from "../../src/system/git.ts";
import { tempFolder, tempRepository, writeFiles } from "../support/folders.ts";

afterEach(() => vi.unstubAllEnvs());

test("ignores an inherited repository and index", async () => {
  const [ours, other] = [tempRepository({ "ours.txt": "" }), tempRepository({ "other.txt": "" })];
  vi.stubEnv("GIT_DIR", join(other, ".git"));
  vi.stubEnv("GIT_WORK_TREE", other);
  vi.stubEnv("GIT_INDEX_FILE", join(other, ".git/index"));
  expect(await git(ours, ["ls-files"])).toBe("ours.txt\n");
});

test("rejects with git's message and exit code", async () => {
  await expect(git(tempRepository(), ["cat-file", "-p", "nothing"])).rejects.toMatchObject({
    code: 128,
    message: expect.stringContaining("nothing"),
  });
});

test("stops at maxBytes", async () => {
  const root = tempRepository({ big: "x".repeat(1_000_000) });
  expect(await git(root, ["show", "HEAD:big"], { maxBytes: 5 })).toBe("xxxxx");
});

test("finds the root, except from a folder that is ignored or outside", async () => {
  const root = tempRepository({ "src/a.ts": "", ".gitignore": "scratch/\n" });
  writeFiles(root, { "scratch/project/a.ts": "" });
  expect(await repositoryRoot(join(root, "src"))).toBe(root);
  expect(await repositoryRoot(join(root, "scratch"))).toBeUndefined();
  expect(await repositoryRoot(join(root, "scratch/project"))).toBeUndefined();
  expect(await repositoryRoot(tempFolder())).toBeUndefined();
});

test("finds no root when git is not installed", async () => {
  const root = tempRepository();
  vi.stubEnv("PATH", tempFolder());
  expect(await repositoryRoot(root)).toBeUndefined();
});
