import type { Folder } from "../../plugin/test/e2e/harness/folder.ts";
import { atMost, type Figure, median, ms, timed, times } from "./measure.ts";
import { openWithInstantHost } from "./runtime.ts";

const FILES = 40;
const CLAIMS = 3;

const testOf = (name: string, body: string): string => `import assert from "node:assert";
import { test } from "node:test";
import * as calc from "../src/${name}.mjs";
test("is slow", () => new Promise((resolve) => setTimeout(resolve, 250)));
test("${body}", () => assert.ok(${body}));
`;

const SOURCE = "export const twice = (a) => a * 2;\n";
const FEATURE = `export function fee(amount, member) {
  if (amount <= 0) return 0;
  let fee = amount / 10;
  if (member) fee -= 1;
  if (fee > 50) fee = 50;
  if (fee < 1) fee = 1;
  return Math.round(fee);
}
`;

/** From the end of the turn to the ending, for a feature with its test in a suite of over ten seconds. */
async function timeClaim(project: Folder): Promise<{ claim: number; check: number; breaks: number }> {
  for (let index = 0; index < FILES; index++) {
    project.write(`src/${index}.mjs`, SOURCE);
    project.write(`test/${index}.test.mjs`, testOf(`${index}`, "calc.twice(2) === 4"));
  }
  const { runtime, nextSent } = openWithInstantHost(project);
  const sent = nextSent();
  await runtime.command("auto-loop", '--verify "node --test" Add the fee', { sessionId: "bench" });
  const { promptId } = await sent;
  runtime.report("bench", { type: "answering", promptId });
  project.write("src/0.mjs", SOURCE + FEATURE);
  project.write("test/0.test.mjs", testOf("0", "calc.twice(2) === 4 && calc.fee(100, true) === 9"));
  const exchanges = [{ promptId, replies: ["STATUS: COMPLETE\n\n<promise>DONE</promise>"] }];
  const claim = await timed(() => {
    runtime.report("bench", { type: "turn-ended", outcome: "finished", exchanges });
    return runtime.finished("bench");
  });
  const { proof } = runtime.loops("bench")[0];
  runtime.dispose();
  if (!proof.strength?.breaks) throw new Error(`No break was tried: ${proof.facts.join("; ")}`);
  return { claim, check: proof.checks[0].durationMs, breaks: proof.strength.breaks.told };
}

export async function measureClaim(newRepository: () => Folder): Promise<Figure[]> {
  const runs: Awaited<ReturnType<typeof timeClaim>>[] = [];
  while (runs.length < CLAIMS) runs.push(await timeClaim(newRepository()));
  const [claim, check, breaks] = (["claim", "check", "breaks"] as const).map((key) =>
    median(runs.map((run) => run[key])),
  );
  const detail = `${ms(claim)} against ${ms(check)}, with ${breaks} breaks`;
  return [atMost("a claim with a changed test, against one run of the check", claim / check, 2.5, times, detail)];
}
