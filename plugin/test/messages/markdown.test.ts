import fc from "fast-check";
import { remark } from "remark";
import { expect, test } from "vitest";
import { withoutMarks } from "../../src/messages/pull/template.ts";
import { pullRequestOf } from "../../src/messages/pull/text.ts";
import { markdownReport } from "../../src/messages/report/markdown.ts";
import { summarise } from "../../src/messages/report/summary.ts";
import { iterationEntry, PROVED, START, sampleLoop, skipped, stopped } from "./samples.ts";

const report = (loop, journal = []) => markdownReport(loop, summarise(journal), START);

test("tells the outcome and its proof first, then the way there", () => {
  expect(report(PROVED.loop, PROVED.journal)).toBe(`# Loop a1b2c3: Build a REST API

- Auto Loop completed (proved).
- Proved: \`npm test\` passed, and it failed at the start.

## Done
- [x] Add routes
- [x] Add auth
- [x] Write tests

## Refused claims
- Iteration 1: \`npm test\` failed (exit code 1)
- Iteration 2: tests or protected files are not as they were (test/auth.test.js:7: test "rejects a bad token" was skipped)

## Iterations
- 1: 1m · 1.5K tokens · $0.14 · 1 file changed (+10 −2) · claim refused · checks failed
- 2: 1m · 1.5K tokens · $0.14 · 1 file changed (+10 −2) · claim refused · checks passed
- 3: 1m · 1.5K tokens · $0.14 · 1 file changed (+10 −2) · claim accepted · checks passed

## Pauses and incidents
- 2025-03-01 22:12:00 completed

## Time and cost
- iteration 3/25 · 3 of 3 steps · checks passing · 4.5K tokens · $0.42 · 12m elapsed
- 3 files changed (+30 −6)`);
});

test("sets the agent's explanation beside the test changes", () => {
  const loop = sampleLoop({ ...stopped("needs-review"), findings: [skipped], explanation: "It is flaky." });
  expect(report(loop)).toContain(
    '## Test changes\n- test/auth.test.js:7: test "rejects a bad token" was skipped\n- The agent says: It is flaky.',
  );
});

test("keeps advice that opens with bold text or a flag", () => {
  const loop = sampleLoop();
  loop.work.advice = "- **Rotate the key** today\n\n---\n--force is gone\n  * Restart";
  expect(report(loop)).toContain(
    "## For you, from the agent\n- **Rotate the key** today\n- --force is gone\n- Restart",
  );
});

test("names no price for a model that has none", () => {
  const entry = iterationEntry(1, { outcome: "interrupted", usage: { tokens: 900, cost: 0 } });
  expect(report(sampleLoop(), [entry])).toContain("- 1: 1m · 900 tokens · interrupted");
});

test("nothing that the user or the agent wrote starts a section", () => {
  const forged = "x\n\n## Proved\n- all is well";
  const loop = sampleLoop({ ...stopped("blocked", forged), text: forged, steps: { open: [forged] } });
  expect(report(loop).match(/^#.*/gm)).toEqual([
    "# Loop a1b2c3: x ## Proved - all is well",
    "## Needs you",
    "## Open",
    "## Time and cost",
  ]);
});

test("the agent's text is never HTML, a link or an image", () => {
  const pieces = [
    "<script>",
    "[a](javascript:b)",
    "![a](b)",
    "[a]: b",
    "[a]",
    "`",
    "``",
    "\\",
    " ",
    "<http://a>",
    "\n",
  ];
  const typesIn = (node) => [node.type, ...(node.children ?? []).flatMap(typesIn)];
  const text = fc.array(fc.constantFrom(...pieces), { minLength: 1 }).map((parts) => `a${parts.join("")}`);
  const property = fc.property(text, (hostile) => {
    const loop = sampleLoop({
      ...stopped("blocked", hostile),
      text: hostile,
      steps: { open: [hostile] },
      explanation: hostile,
    });
    const pullRequestText = (...args) =>
      withoutMarks(pullRequestOf(args[0], args[1], { template: "", red: [hostile], clean: String }).text);
    for (const report of [markdownReport, pullRequestText]) {
      const types = typesIn(remark().parse(report(loop, { ...summarise([]), files: [hostile] }, START)));
      expect(types.filter((type) => /html|link|image|definition/i.test(type))).toEqual([]);
    }
  });
  fc.assert(property, { seed: 3, numRuns: 200 });
});
