import { expect, test } from "vitest";
import { done, working } from "../support/replies.ts";
import { describeAgent } from "./agent-cases.ts";
import { headlessGemini } from "./harness/gemini.ts";

describeAgent(
  headlessGemini,
  ({ open }) => {
    test("thoughts count as tokens, and a context that is full gives way to a fresh one at no turn's cost", async () => {
      const full = { text: `Forget me.\n\n${working()}`, usage: { input: 2_000_000 } };
      const { requests, run } = await open([full, { text: done(), usage: { thoughts: 5000 } }]);
      expect(await run("Work")).toMatchObject({ code: 0, iteration: 2, usage: { tokens: 2_000_010 + 5110 } });
      expect(requests[1].raw).not.toContain("Forget me");
    });

    test("a reply whose stream broke is replaced by the next try", async () => {
      const { run } = await open([{ text: "Half a", drop: true }, done()]);
      const { events } = await run("Work");
      expect(events.filter(({ type }) => type === "iteration")).toMatchObject([{ reply: done() }]);
    });
  },
  // It takes seconds to start.
  { adapterOnly: true },
);
