import { describe, expect, test } from "vitest";
import { breaksOf } from "../../src/proofs/breaks/making.ts";
import { nearestFirst } from "../../src/proofs/breaks/nearness.ts";
import { outcomeOf } from "../../src/proofs/breaks/trial.ts";
import { testsInside, withTestsOf } from "../../src/proofs/tests/rust.ts";
import { readHunks } from "../../src/workspace/hunks.ts";

const newFile = (path, text) => ({ path, text, hunks: [{ at: 0, added: text.split("\n").length, removed: [] }] });
const made = (file, ...names) => breaksOf([file], (word) => names.includes(word)).map(({ make }) => make());

describe("breaks", () => {
  // biome-ignore format: a table
  test.for([
    ["a.js", "if (a <= b) {", ["if (a > b) {"]],
    ["a.js", "if (ready(a)) {", ["if (!((ready(a)))) {"]],
    ["a.js", "  send(-a);", ["  send(a);", ""]],
    ["a.js", 'const name = "a + b"; // 1 < 2', ['const name = "~ + b"; // 1 < 2']],
    ["a.py", "    total += 1  # a == b", ["    total -= 1  # a == b", "    pass"]],
    ["a.py", "elif ready:", ["elif not (ready):"]],
    ["a.c", "  return count(a);", ["  return 0;"]],
    ["a.go", "func (s *S) Get(a int) (n int, err error) {", ["func (s *S) Get(a int) (n int, err error) { if true { return *new(int), *new(error) };"]],
    ["a.rs", "fn get<'a>(a: &'a str) -> Vec<u8> {", ["fn get<'a>(a: &'a str) -> Vec<u8> { if true { return Default::default(); }"]],
  ])("in %s, of %j", ([path, line, expected]) => {
    expect(made(newFile(path, line))).toEqual(expected);
  });

  test.for([
    ["a.py", '"""Gives\n1 + 1.\n"""\nfrom b import negate\n# negate(1)\ndef negate(a):'],
    [
      "a.js",
      '/* 1\n + 1 */\nexports.negate = b;\napp.negate = b;\n  negate,\n  "negate",\ndefine(app, "negate", function () {',
    ],
    ["a.rs", "#[cfg(test)]\nmod tests {\n    fn a() { assert!(1 < 2); }\n}"],
  ])("none touches a comment, a test or a new name in %s", ([path, text]) => {
    expect(made(newFile(path, text), "negate")).toEqual([]);
  });

  test("a hunk is undone first, unless that takes a new name away", () => {
    const patch =
      "diff --git a/a.js b/a.js\n--- a/a.js\n+++ b/a.js\n@@ -1 +0,0 @@\n-check();\n@@ -3 +2 @@ a\n-exports.b = b;\n+exports.c = b;\n";
    const file = { path: "a.js", text: "a();\nexports.c = b;\n", hunks: readHunks(patch).get("a.js") };
    expect(made(file)).toEqual(["check();\na();\nexports.c = b;\n", "a();\nexports.b = b;\n"]);
    expect(made(file, "c")).toEqual(["check();\na();\nexports.c = b;\n"]);
  });

  test("the first few are spread over the files and their lines", () => {
    const files = ["a.js", "b.js"].map((path) => newFile(path, Array(100).fill("a(1);").join("\n")));
    const quarters = breaksOf(files, () => false)
      .slice(0, 12)
      .map(({ path, line }) => `${path} ${Math.ceil(line / 25)}`);
    expect(new Set(quarters).size).toBe(8);
  });

  test("the nearest to a test lie in the code that it names", () => {
    const text = ["open_file", "parse_header", "close_file"].map((name) => `def ${name}(a):\n\n    return a + 1`);
    const candidates = breaksOf([newFile("a.py", text.join("\n"))], () => false);
    const lineFor = (test) => nearestFirst(candidates, test)[0].line;
    expect(["def testParseHeader(file):", "assert close_file(1) == 2"].map(lineFor)).toEqual([6, 9]);
  });
});

describe("a break's run", () => {
  const result = (status, name = "adds") => ({ file: "a", name, status });
  const named = { passed: true, output: "", tests: [result("passed")] };
  const bare = { passed: true, output: "" };

  // biome-ignore format: a table
  test.for([
    ["passes", named, named, "unnoticed"],
    ["fails a test", named, { tests: [result("failed")] }, [result("failed")]],
    ["hangs", named, { outcome: "timed-out" }, []],
    ["fails a whole file", named, { tests: [result("failed", "a")] }, "untold"],
    ["fails a test that can't load it", named, { tests: [result("failed")], output: "E  IndentationError: x" }, "untold"],
    ["fails only the linter", named, { tests: named.tests }, "untold"],
    ["fails, with no names", bare, { output: "Expected 2" }, []],
    ["does not build, with no names", bare, { output: "a.c:1:2: error: expected ';'" }, "untold"],
  ])("%s", ([, control, broken, expected]) => {
    expect(outcomeOf({ passed: false, output: "", ...broken }, control)).toEqual(expected);
  });
});

describe("Rust's inline tests", () => {
  const TESTS = "#[cfg(test)]\nmod tests {\n    const A: &str = r#\"\n}\"\n\"#;\n    fn a<'a>() { '}'; } // }\n}";
  const MACRO = "#[cfg(test)]\nmacro_rules! same { () => {}; }";

  test("end at their own brace", () => {
    expect([...testsInside(`fn a() {}\n${TESTS}\nfn b() {}\n`).values()]).toEqual([TESTS]);
  });

  test("are swapped in place, and a macro stays before its use", () => {
    const old = "fn old() {}\n#[cfg(test)]\nmod tests {}\nfn after() {}\n";
    expect(withTestsOf(old, `${MACRO}\nfn new() {}\n${TESTS}\n`)).toBe(
      `fn old() {}\n${MACRO}\n${TESTS}\nfn after() {}\n`,
    );
  });
});
