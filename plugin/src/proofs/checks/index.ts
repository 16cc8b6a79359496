import { pick } from "../../basics/collections.ts";
import { load } from "../../basics/loading.ts";
import type { Proof } from "../proof.ts";
import type { Check } from "../results.ts";
import type { Evidence } from "../tests/evidence.ts";
import { judgeChecks } from "./judge.ts";
import { type Checks, inUse, type Started, startOf, toleratesOldFailures } from "./spec.ts";

function describeDemand({ command, implied, lints, hidden }: Check): string {
  if (lints) return `\`${command}\` must pass, if it does now`;
  if (implied) return `\`${command}\` must have no new failure (--no-checks turns this off)`;
  return `\`${command}\` must pass${hidden ? ", unseen by the agent" : ""}`;
}

/** Commands that must pass, on tests that still mean what they did. */
export const checksProof: Proof<Checks, Started[], Evidence[]> = {
  demand({ checks, allowTestChanges, allowOldFailures, requireProof }) {
    const terms = [
      allowTestChanges && "test changes allowed",
      allowOldFailures && "old failures allowed",
      requireProof && "something that failed must now pass",
    ].filter(Boolean);
    return `${checks.map(describeDemand).join("; ")}${terms.length > 0 ? ` (${terms.join(", ")})` : ""}`;
  },

  brief(spec, base) {
    const shown = inUse(spec, base).filter(({ hidden }) => !hidden);
    const checks = shown.map((check) => {
      const { passed, tests } = startOf(check, base) ?? {};
      const { command, lints = false } = check;
      return { command, lints, failed: passed === false, tests, tolerant: toleratesOldFailures(spec, check) };
    });
    return (
      shown.length > 0 && {
        shown: checks,
        hasTests: shown.some(({ lints }) => !lints),
        ...pick(spec, ["allowTestChanges", "requireProof", "perItem"]),
      }
    );
  },

  needsBaseline: ({ checks }, base) => checks.some((check) => !startOf(check, base)),

  baseline: async (spec, earlier = [], place) =>
    (await load(() => import("./baseline.ts"))).takeBaseline(spec, earlier, place),

  observe: async (spec, base, place) => (await load(() => import("./observe.ts"))).observeChecks(spec, base, place),

  judge: judgeChecks,
};
