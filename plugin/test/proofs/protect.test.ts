import { expect, test } from "vitest";
import { judged } from "./support.ts";

const FILES = [
  "api.txt",
  "data/a.csv",
  "data/deep/b.csv",
  "app/(shop)/page.js",
  ".env",
  "secret/key",
  "node_modules/x/a.csv",
];
const all = (text) => Object.fromEntries(FILES.map((file) => [file, text]));

test.for([
  [["api.txt"], ["api.txt"]],
  [["./data/"], ["data/a.csv", "data/deep/b.csv"]],
  [["data", "!data/deep"], ["data/a.csv"]],
  [["**/*.csv"], ["data/a.csv", "data/deep/b.csv"]],
  [["app/(shop)"], ["app/(shop)/page.js"]],
  [
    [".env", "secret/*"],
    [".env", "secret/key"],
  ],
  [["node_modules/x"], ["node_modules/x/a.csv"]],
  [[".opencode", "api.txt"], ["api.txt"]],
])("%j covers %j", async ([protect, files]) => {
  const { loop } = await judged({ ...all("1"), ".gitignore": ".env\nsecret\n" }, all("2"), "", { protect });
  expect([loop.status, loop.proof.findings.map(({ file }) => file)]).toEqual(["needs-review", files]);
});

test("a finding shows the line", async () => {
  const { loop } = await judged({ "api.txt": "a\nb\n" }, { "api.txt": "a\nc\n", "new.txt": "" }, "--protect *.txt");
  expect(loop.proof.findings).toMatchObject([{ kind: "protected", file: "api.txt", line: 2, diff: "- b\n+ c" }]);
});

test("a glob that matches nothing is pointed out, and unchanged files are no proof", async () => {
  const { it, verdict, notice } = await judged({ "api.txt": "1" }, { b: "" }, "--protect api.txt --protect *.md");
  expect(it.notices.filter((text) => /matches no file/.test(text))).toEqual([expect.stringContaining("*.md")]);
  expect([verdict, notice]).toEqual(["unchecked", expect.not.stringMatching(/proved/i)]);
});
