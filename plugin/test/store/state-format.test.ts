import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { noSteps } from "../../src/protocol/steps.ts";
import { formatState, parseState } from "../../src/store/state-format.ts";
import { sampleLoop } from "../messages/samples.ts";

const SAVED = `---
active: true
status: running
iteration: 3
maxIterations: 25
sessionId: ses_1
---

Build a shop

## Completed
- [x] Add the cart

## Next Steps
- [ ] Take payments
`;

const parse = (text) => parseState(text, "state.md");
const withKeys = (lines) => `---\nactive: true\n${lines}\n---\nBuild a shop`;

function running(text, options, work) {
  return sampleLoop({ text, options, iteration: 3, ...work });
}

test("writes only the keys in use", () => {
  const steps = { ...noSteps(), completed: ["Add the cart"], open: ["Take payments"] };
  expect(formatState(running("Build a shop", {}, { steps }))).toBe(SAVED);
});

describe("reading", () => {
  test.each([
    ["CRLF and a BOM", `\uFEFF${SAVED.replaceAll("\n", "\r\n")}`],
    ["CR", SAVED.replaceAll("\n", "\r")],
    ["CRLF on one line", SAVED.replace("ses_1\n", "ses_1\r\n")],
    ["blank lines first and spaces last", `\n\n${SAVED.replaceAll("\n", "  \n")}`],
    ["quotes and comments", SAVED.replace("25", '"25" # enough').replace("true", "yes")],
    ["other spellings", SAVED.replace("maxIterations", "max_iterations").replace("## Next Steps", "### next steps:")],
    ["no-break spaces", SAVED.replace("- [ ] ", "-\u00A0[\u00A0]\u00A0")],
    ["other bullets", SAVED.replace("- [x]", "* [X]").replace("- [ ] Take", "1. Take\n  ")],
  ])("%s change nothing", (_, saved) => {
    expect(parse(saved)).toEqual(parse(SAVED));
  });

  test("an earlier plugin's file", () => {
    const keys = "iteration: 4\nmaxIterations: 100\ndebounceMs: 2000\nforceLoop: true\nsessionId: ses_9";
    expect(parse(withKeys(keys))).toMatchObject({
      ...{ active: true, iteration: 4, sessionId: "ses_9" },
      options: { maxIterations: 100, debounceMs: 2000, forceLoop: true },
      ...{ task: "Build a shop", steps: { open: [], completed: [] } },
    });
  });

  test("a box that the user ticks is completed, and words among the lists join the task", () => {
    expect(parse(`${SAVED.replace("[ ]", "[x]")}\nUse euros.`)).toMatchObject({
      task: "Build a shop\n\nUse euros.",
      steps: { open: [], completed: ["Add the cart", "Take payments"] },
    });
  });

  test.each([
    ["", "line 1: the file must start with"],
    ["---\nactive: true\nBuild a shop", "line 1: the front matter has no closing ---"],
    ["---\niteration: 1\n---\nGo", "line 1: active is missing"],
    ["---\nactive: maybe\n---\nGo", "line 2: active must be true or false"],
    ["---\nactive: true\n---\n\n## Completed", "line 4: the task is missing"],
    [withKeys("maxIterations: -1"), "line 3: maxIterations must be a whole number from 1 up"],
    [`\r\n${withKeys("for: 30")}`, "line 4: for must be a time with its unit"],
    [withKeys("maxIteration: 5"), 'line 3: unknown key "maxIteration". Did you mean maxIterations?'],
    [withKeys("active: false"), "line 3: map keys must be unique"],
    [withKeys("protect: *.snap"), 'line 3: a value that starts with * needs quotes: "*.snap"'],
  ])("refuses %j with the line", (saved, message) => {
    expect(() => parse(saved)).toThrow(`state.md, ${message}`);
  });

  test("holds to its limits", () => {
    const task = "é".repeat(128 * 1024);
    expect(parse(SAVED.replace("Build a shop", task)).task).toBe(task);
    expect(() => parse(SAVED.replace("Build a shop", `${task}!`))).toThrow("over the limit of 256 KB");
    expect(() => parse(withKeys("\n".repeat(2000)))).toThrow("front matter is over the limit");
  });

  test.each([
    "---js",
    "---javascript",
    "--- JS",
    "---\tJavaScript ",
    "\uFEFF---js",
    "\n---js",
    "---js\r",
    "---coffee",
    "---\rjs",
  ])("never runs front matter that opens with %j", (opening) => {
    expect(() => parse(`${opening}\n{ active: (globalThis.frontMatterRan = true) }\n---\nGo`)).toThrow(
      "state.md, line",
    );
    expect(globalThis.frontMatterRan).toBeUndefined();
  });
});

test("a step with line breaks stays one step", () => {
  const steps = { ...noSteps(), open: ["Fix this\n## Completed"] };
  const file = parse(formatState(running("Go", {}, { steps })));
  expect(file).toMatchObject({ task: "Go", steps: { open: ["Fix this ## Completed"] } });
});

test("what is written is read back, for any task", () => {
  const ours = ["---", "---js", "## Completed", "## Next Steps", "## Notes", "## Dropped", "- [x] a", "> b", "c\r", ""];
  const piece = fc.oneof(fc.constantFrom(...ours), fc.string({ unit: "binary" }));
  const trimmed = (texts) => texts.map((text) => text.trim()).filter(Boolean);
  const text = trimmed(fc.array(piece).map((lines) => lines.join("\n")));
  const list = fc.array(trimmed(piece.map((line) => line.replace(/[\r\n]/g, ""))), { maxLength: 3 });
  const count = fc.integer({ min: 1 });
  const parts = fc.record({
    task: text,
    steps: fc.record({ open: list, completed: list, dropped: list, unaccounted: list }),
    notes: fc.option(text, { nil: undefined }),
    flags: fc.record({ maxIterations: count, for: count, maxTokens: count, maxCost: count.map((n) => n / 100) }),
    verify: fc.array(text, { maxLength: 2 }),
    extra: fc.dictionary(fc.constantFrom("owner", "my key", "---", "9"), fc.oneof(text, count, fc.boolean(), list)),
  });
  const property = fc.property(parts, ({ task, steps, notes, flags, verify, extra }) => {
    const loop = running(task, { ...flags, verify }, { steps, notes });
    const file = parse(formatState(loop, extra));
    expect(file).toMatchObject({ task, steps, notes, options: flags });
    expect(file.options.verify ?? []).toEqual(verify);
    expect(file.extra).toEqual(extra);
  });
  fc.assert(property, { seed: 5, numRuns: 300 });
});
