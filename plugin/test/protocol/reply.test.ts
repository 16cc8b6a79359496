import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { MAX_REPLY_BYTES, parsable } from "../../src/protocol/reply.ts";
import { readReplies } from "../../src/protocol/turn.ts";

const readReply = (reply) => readReplies([reply.trim() ? reply : "."]).readings[0];
const TAG = "<promise>DONE</promise>";
const SIGNAL = `STATUS: COMPLETE\n\n${TAG}`;
const CLEAN = { type: "claim", objections: [] };

describe("a reply's stance", () => {
  test.each([
    ["the bare signal", SIGNAL],
    ["a signal that touches a list, with CRLF", `- [x] Port it\r\nSTATUS: COMPLETE\r\n${TAG}\r\n`],
    ["a signal indented under an item", `- [x] Port it\n  STATUS: COMPLETE\n  ${TAG}`],
    ["a signal that touches a table", `| a |\n|---|\n| b |\nSTATUS: COMPLETE\n${TAG}`],
    ["decoration", "## 🎉 __Status__: completed!\n\n_<PROMISE> Done </PROMISE>_"],
    ["a tag in backticks", `STATUS: COMPLETE\n\`${TAG}\``],
    ["words after the signal", `${SIGNAL}\n\nThanks for waiting.`],
    ["a placeholder", `## Next Steps\n- [ ] N/A (all shipped)\n- [ ] Nothing left.\n- —\n\n${SIGNAL}`],
    [
      "optional ideas",
      `## Future work\n### Speed\n- [ ] Cache it\n## Next Steps\n- [ ] (Optional) Polish\n\n${SIGNAL}`,
    ],
    ["boxes in code or a quote", `~~~\n- [ ] Sample\n~~~\n\n> - [ ] Quoted\n\n${SIGNAL}`],
    ["plain bullets beside boxes", `## Completed\n- [x] Port it\n## Next Steps\n- Deploy it\n\n${SIGNAL}`],
    ["boxes for the user", `## For the user\n- [ ] Rotate the key\n\n${SIGNAL}`],
    ["a comment that never ends", `<!--\n\n${SIGNAL}`],
    ["the ends of a comment as code", `It reads \`<!--\`.\n${SIGNAL}\nAnd \`-->\`.`],
    ["brackets that are no boxes", `- [v2] released\n- [](a.md)\n\n${SIGNAL}`],
    ["doubts in reasoning", `<thinking>\n- [ ] Unsure\n\`\`\`\n</thinking>\n${SIGNAL}`],
    ["a reasoning tag in an example", `\`\`\`xml\n<think>\n\`\`\`\n\n${SIGNAL}`],
  ])("is a clean claim with %s", (_, reply) => {
    expect(readReply(reply).stance).toEqual(CLEAN);
  });

  test.each([
    ["## Next Steps\n- [ ] Sign it", "Sign it"],
    ["## Doing\n1. Pages\n   - [ ] Footer", "Footer"],
    ["**Remaining:**\n- Sign it", "Sign it"],
    ["- [] Sign it", "Sign it"],
    ...["- [/]", "- [!]", "- [?]", "- [>]", "- [~]", "-[ ]", "-\u00A0[\u00A0]"].map((box) => [
      `${box} Sign it`,
      "Sign it",
    ]),
    ["<!--\n```\n-->\n- [ ] Sign it", "Sign it"],
    ["<pre>\n```\n</pre>\n- [ ] Sign it", "Sign it"],
    ["- [x] Pages\n  - [ ] Footer", "Pages\n  - [ ] Footer"],
    ["- [ ] Nothing validates the input", "Nothing validates the input"],
    ["- [ ] None, except the docs", "None, except the docs"],
    ["- [ ] None-type crash", "None-type crash"],
    ["- [ ] --force needs a test", "--force needs a test"],
    ["# Search suggestions\n## Next Steps\n- [ ] Rank them", "Rank them"],
    ["<details>\n- [ ] Sign it\n</details>", "Sign it"],
  ])("is refused beside the open step in %j", (lists, step) => {
    expect(readReply(`${lists}\n\n${SIGNAL}`).stance.objections).toEqual([{ type: "open-steps", steps: [step] }]);
  });

  test.each([
    [`STATUS: IN_PROGRESS\n${TAG}`, "still-in-progress"],
    [`Finished.\n\n${TAG}`, "no-status"],
    [`Status: complete for the API\n${TAG}`, "no-status"],
    ["STATUS: COMPLETE", "no-tag"],
    [`STATUS: COMPLETE\nSo I say ${TAG}`, "no-tag"],
    [`\`\`\`text\n${SIGNAL}\n\`\`\`\n`, "in-code-block"],
    [`<pre>\n${SIGNAL}\n</pre>`, "in-code-block"],
  ])("%j is refused as %s", (reply, type) => {
    expect(readReply(reply).stance).toEqual({ type: "claim", objections: [{ type }] });
  });

  test.each([
    ["", "silent"],
    ["I renamed the module.", "silent"],
    [`Later I will print ${TAG}.`, "silent"],
    [`> STATUS: COMPLETE\n> ${TAG}`, "silent"],
    [`\`\`\`\n${SIGNAL}\n\`\`\`\nThat is the format.`, "silent"],
    [`${SIGNAL}\n</think>\nNot yet.`, "silent"],
    [`<think>\n${SIGNAL}`, "silent"],
    [`<!--\n\n${SIGNAL}\n-->`, "silent"],
    [`Not yet. <!-- later:\nSTATUS: COMPLETE\n${TAG}\n-->`, "silent"],
    [`<!-- ${TAG} -->`, "silent"],
    [`<pre class="x"><code>\n${SIGNAL}\n</code></pre>\nThat is the format.`, "silent"],
    [`<details><pre>\n${SIGNAL}\n</pre></details>\nThat is the format.`, "silent"],
    [`Like so: <code>\n${SIGNAL}\n</code>\nThat is the format.`, "silent"],
    ["- [ ] Sign it", "working"],
    ["# API\nStatus: Done\n# UI\nStatus: in-progress", "working"],
    ["STATUS：IN\\_PROGRESS", "working"],
  ])("%j is %s", (reply, type) => {
    expect(readReply(reply).stance).toEqual({ type });
  });

  test.each([
    "STATUS: BLOCKED\nI need a login.",
    "**Status:** Blocked — I need a login.",
    "Hm.\n\nI need a login.\n\nSTATUS: BLOCKED",
  ])("%j is blocked, with the need", (reply) => {
    expect(readReply(reply).stance).toEqual({ type: "blocked", need: "I need a login." });
  });
});

test.each([
  ["## Completed\n- [x] A\n## Next Steps\n- [ ] B\n- [ ] C", { completed: ["A"], open: ["B", "C"] }],
  ["**Done:**\n* A\n  * detail\n\nTo do:\n1) B\n2) ✅ C", { completed: ["A\n  - detail", "C"], open: ["B"] }],
  ["## Erledigt\n+ [X] A\n## Offen\n- [ ] B\n  und C", { completed: ["A"], open: ["B und C"] }],
  ["Completed\n---\n- None yet, but soon\n- None", { completed: ["None yet, but soon"] }],
  ["- [-] A: not needed", { dropped: ["A: not needed"] }],
  ["## Next Steps\nNone", { open: [] }],
])("reads the lists in %j", (reply, lists) => {
  expect(readReply(reply)).toMatchObject({ steps: lists });
});

test("reads the notes", () => {
  expect(readReply("## Notes\nPort 81\n- keep it\nSTATUS: IN_PROGRESS").notes).toBe("Port 81\n- keep it");
});

test("replies are parsed whole or not at all", () => {
  const largest = "x".repeat(MAX_REPLY_BYTES);
  expect(parsable([largest, " "])).toEqual({ replies: [largest], oversized: false });
  expect(parsable([largest, "end"])).toEqual({ replies: ["end"], oversized: false });
  expect(parsable(["start", `${largest}x`])).toEqual({ replies: [], oversized: true });
});

describe("whatever surrounds it", () => {
  const calm = [
    "",
    "Words",
    "- [x] a",
    "  - b",
    "1. c",
    "> d",
    "    e",
    "# f",
    "---",
    "<div>",
    "STATUS: COMPLETE",
    TAG,
  ];
  const tags = ["<think>", "</think>"];
  const text = (lines) =>
    fc.array(fc.constantFrom(...lines), { maxLength: 150, size: "max" }).map((all) => all.join("\n"));
  const harmless = text(calm.slice(0, -2));

  test("any text can be read", () => {
    const piece = fc.oneof(fc.string({ unit: "binary" }), fc.constantFrom(...calm, ...tags, "\n", "\r", "```", "\t"));
    const property = fc.property(fc.array(piece, { size: "large" }), (pieces) => {
      expect(["silent", "working", "claim", "blocked"]).toContain(readReply(pieces.join("")).stance.type);
    });
    fc.assert(property, { seed: 2 });
  });

  test.each([
    ["a code block", [...calm, ...tags, "```"], (inner) => `\`\`\`\`\n${inner}\n\`\`\`\``],
    ["an unclosed code block", [...calm, ...tags], (inner) => `~~~\n${inner}`],
    ["a list item's code block", [...calm, ...tags], (inner) => `- a\n${`~~~\n${inner}\n~~~`.replace(/^/gm, "  ")}`],
    ["a quote", [...calm, ...tags, "```"], (inner) => inner.replace(/^/gm, "> ")],
    ["<pre>", [...calm, "```"], (inner) => `<pre>\n${inner}\n</pre>`],
    ["reasoning", [...calm, "```"], (inner) => `<think>\n${inner}\n</think>`],
  ])("a signal in %s never completes", (_, lines, wrap) => {
    const property = fc.property(harmless, text(lines), harmless, (before, inner, after) => {
      expect(readReply(`${before}\n\n${wrap(`${inner}\n${SIGNAL}`)}\n\n${after}`).stance).not.toEqual(CLEAN);
    });
    fc.assert(property, { seed: 3, numRuns: 40 });
  });
});
