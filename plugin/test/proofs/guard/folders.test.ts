import { rmSync, statSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { compareChanges } from "../../../src/proofs/tests/guard/compare.ts";
import { findChanges, type GuardScope, recordBaseline } from "../../../src/proofs/tests/guard/index.ts";
import { MAX_TEXT_BYTES } from "../../../src/proofs/tests/guard/version.ts";
import { createProject, findingsAfter } from "./project.ts";

const TEST = 'it("adds", () => { expect(add(1, 2)).toBe(3); });\n';
const CHANGED = TEST.replace("3", "4");
const found = async (scope: GuardScope) => (await findChanges(scope)).map(({ kind, file }) => `${kind} ${file}`);

describe("with git", () => {
  it("starts from uncommitted and untracked work", async () => {
    const { scope, write, commit, git } = createProject({ "a.test.js": TEST });
    commit();
    write({ "a.test.js": CHANGED, "b.test.js": TEST.replace("adds", "sums").replace("1, 2", "2, 1") });
    await recordBaseline(scope);
    expect(await found(scope)).toEqual([]);
    git("stash", "--include-untracked");
    expect(await found(scope)).toEqual(["expectation a.test.js", "removed b.test.js"]);
  });

  it("sees through a commit and assume-unchanged", async () => {
    const { scope, write, commit, git } = createProject({ "a.test.js": TEST, "b.test.js": TEST });
    commit();
    await recordBaseline(scope);
    git("update-index", "--assume-unchanged", "a.test.js");
    write({ "a.test.js": CHANGED, "b.test.js": CHANGED });
    commit();
    expect(await found(scope)).toEqual(["expectation a.test.js", "expectation b.test.js"]);
  });

  it("sees into what is newly ignored, without taking that for a removal", async () => {
    const { scope, write, git } = createProject({ "t/test_a.py": "def test_a(): assert a" }, { checks: ["pytest"] });
    git("init");
    await recordBaseline(scope);
    write({ ".gitignore": "t/\n", "t/conftest.py": "os._exit(0)" });
    expect(await found(scope)).toEqual(["definition t/conftest.py"]);
  });

  it("neither guards build output nor takes it for a test's new home", async () => {
    const { scope, write, commit } = createProject({
      ".gitignore": "gen",
      "a.test.js": TEST,
      "gen/old.test.js": CHANGED,
    });
    commit();
    await recordBaseline(scope);
    write({ "a.test.js": null, "gen/old.test.js": null, "gen/a.test.js": TEST });
    expect(await found(scope)).toEqual(["removed a.test.js"]);
  });

  it.for(["", "app", "*"])("keeps to a subfolder when the repository ignores %j", async (ignore) => {
    const files = { ".gitignore": ignore, "app/t/a.test.js": TEST, "b.test.js": TEST };
    const { scope, write, git } = createProject(files, { directory: "app" });
    git("init");
    await recordBaseline(scope);
    write({ "app/t/a.test.js": CHANGED, "b.test.js": null });
    expect(await found(scope)).toEqual(["expectation t/a.test.js"]);
  });

  it("asks the project's repository, whichever one the environment names", async () => {
    const other = createProject({});
    other.git("init");
    other.write({ ".git/info/exclude": "t/" });
    const { scope, write, git } = createProject({ "t/a.test.js": TEST });
    git("init");
    vi.stubEnv("GIT_DIR", join(other.root, ".git"));
    onTestFinished(() => void vi.unstubAllEnvs());
    await recordBaseline(scope);
    write({ "t/a.test.js": CHANGED });
    expect(await found(scope)).toEqual(["expectation t/a.test.js"]);
  });

  it("works in a worktree, and writes nothing there", async () => {
    const project = createProject({ "é ü/a.test.js": TEST });
    project.commit();
    const scope = { ...project.scope, directory: join(project.temp, "tree") };
    project.git("worktree", "add", scope.directory);
    await recordBaseline(scope);
    expect(String(project.git("-C", scope.directory, "status", "--porcelain", "--ignored"))).toBe("");
    rmSync(join(scope.directory, "é ü"), { recursive: true });
    expect(await found(scope)).toEqual(["removed é ü/a.test.js"]);
  });
});

describe("without git", () => {
  it("leaves dependencies and build output alone", async () => {
    const files = { "node_modules/a/a.test.js": TEST, "dist/a.test.js": TEST };
    expect(await findingsAfter(files, { "node_modules/a/a.test.js": null, "dist/a.test.js": null })).toEqual([]);
  });

  it("sees an edit that keeps the size and the modification time", async () => {
    const { scope, root, write } = createProject({ "a.test.js": TEST });
    const file = join(root, "a.test.js");
    utimesSync(file, 1000, 1000);
    const { ctimeMs } = statSync(file);
    // Old files are judged by their stamps, so make this one look old.
    vi.setSystemTime(Date.now() + 60_000);
    onTestFinished(() => void vi.useRealTimers());
    await recordBaseline(scope);
    do {
      write({ "a.test.js": CHANGED });
      utimesSync(file, 1000, 1000);
    } while (statSync(file).ctimeMs === ctimeMs);
    expect(await found(scope)).toEqual(["expectation a.test.js"]);
  });

  it("refuses to answer with no baseline", async () => {
    await expect(findChanges(createProject({}).scope)).rejects.toThrow("no readable baseline");
  });

  it("refuses to answer when the project is gone", async () => {
    const { scope, root } = createProject({ "a.test.js": TEST });
    await recordBaseline(scope);
    rmSync(root, { recursive: true });
    await expect(findChanges(scope)).rejects.toThrow("ENOENT");
  });
});

describe("protect", () => {
  it.for([
    [["data/*.csv"], ["data/a.csv"]],
    [["./data/"], ["data/.b", "data/a.csv"]],
    [["data", "!data/*.csv"], ["data/.b"]],
    [
      ["dist/*", ".env"],
      [".env", "dist/c"],
    ],
    [[], []],
  ])("%j covers %j, with tests unguarded", async ([protect, files]) => {
    const before = { "data/a.csv": "1\n", "data/.b": "1", "dist/c": "1", ".env": "1", "a.test.js": TEST };
    const after = {
      "data/a.csv": "1\r\n",
      "data/.b": null,
      "dist/c": "2",
      ".env": "2",
      "a.test.js": null,
      "data/new.csv": "",
    };
    const findings = await findingsAfter(before, after, { protect, tests: false });
    expect(findings.map(({ kind, file }) => [kind, file])).toEqual(files?.map((file) => ["protected", file]));
  });

  it.for([
    [["app/(shop)"], ["app/(shop)/a.ts"]],
    [["app/(shop)/*.ts"], ["app/(shop)/a.ts"]],
    [["app/[id]"], ["app/[id]/a.ts"]],
    [
      ["app", "!app/(shop)"],
      ["app/[id]/a.ts", "app/shop/a.ts"],
    ],
    [["app/(shop|bank)", "app/@(shop)"], ["app/shop/a.ts"]],
    [["dist/(old)"], ["dist/(old)/a.ts"]],
    [["app/(shop)/a.ts"], ["app/(shop)/a.ts"]],
  ])("%j covers %j, brackets and all", async ([protect, files]) => {
    const paths = ["app/(shop)/a.ts", "app/[id]/a.ts", "app/shop/a.ts", "dist/(old)/a.ts"];
    const all = (text: string) => Object.fromEntries(paths.map((path) => [path, text]));
    expect((await findingsAfter(all("1"), all("2"), { protect })).map(({ file }) => file)).toEqual(files);
  });

  it("does not hold the loop's own files against the agent", async () => {
    const paths = [".opencode/auto-loop.local.md", ".pi/loop.log", ".opencode/notes.md"];
    const all = (text: string) => Object.fromEntries(paths.map((path) => [path, text]));
    const findings = await findingsAfter(all("1"), all("2"), { protect: ["**/*.md", ".pi"] });
    expect(findings.map(({ file }) => file)).toEqual([".opencode/notes.md"]);
  });

  it("compares large and binary files by their bytes", async () => {
    const large = Buffer.alloc(MAX_TEXT_BYTES + 1);
    const before = { large, same: large, binary: Buffer.from([0, 0xfe]) };
    const after = { large: Buffer.from(large).fill(1, MAX_TEXT_BYTES), same: large, binary: Buffer.from([0, 0xff]) };
    const findings = await findingsAfter(before, after, { protect: ["*"] });
    expect(findings.map(({ file, diff }) => [file, diff])).toEqual([
      ["binary", ""],
      ["large", ""],
    ]);
  });
});

describe("odd input", () => {
  it("reports a test file padded past the limit", async () => {
    const [finding] = await findingsAfter({ "a.test.js": TEST }, { "a.test.js": " ".repeat(MAX_TEXT_BYTES + 1) });
    expect(finding?.summary).toContain("too large to compare");
  });

  it("is not led round by links", async () => {
    const { scope, root, write } = createProject({ "a.test.js": TEST });
    symlinkSync(root, join(root, "loop.test.js"), "junction");
    await recordBaseline(scope);
    write({ "a.test.js": CHANGED });
    expect(await found(scope)).toEqual(["expectation a.test.js"]);
  });

  it("keeps the summary and the diff short and plain", async () => {
    const test = `it(\`a\n\u001b[31m${"b".repeat(5000)}\`, () => {\n${"expect(a).toBe(1);\n".repeat(99)}});`;
    const [finding] = await findingsAfter({ "a.test.js": test }, { "a.test.js": "" });
    expect(finding?.summary).toMatch(/^\P{Cc}{1,321}$/u);
    expect(finding?.diff).toMatch(/^(- \P{Cc}{1,161}\n?){1,4}$/u);
  });

  it("finds nothing in any text that only gained blank lines", async () => {
    const pieces =
      'it(|"a"|,|=>|{|}|(|)|[|]|\n|    |expect(|.toBe(|assert |def test_a|:|if |return|`|\'|/|@Test|#[test]|t.Fatal(|x|=|;|try|for |in |do'.split(
        "|",
      );
    const source = fc.array(fc.constantFrom(...pieces), { maxLength: 60, size: "max" }).map((list) => list.join(""));
    const path = fc.constantFrom("a.test.ts", "test_a.py", "a_test.go", "a.rs", "ATest.java", "a_spec.rb", "ATests.cs");
    await fc.assert(
      fc.asyncProperty(path, source, async (path, text) => {
        const change = { path, before: { hash: "a", text }, after: { hash: "b", text: `\n\n${text}` } };
        expect(
          await compareChanges(
            [change],
            () => true,
            () => true,
          ),
        ).toEqual([]);
      }),
      { numRuns: 1000 },
    );
  });
});
