import { uniqueBy } from "../../basics/collections.ts";
import type { Place, Proof } from "../proof.ts";
import { type CheckResult, describeCheck, passed } from "../results.ts";
import type { Checks } from "./run.ts";

type Before = { command: string; passed: boolean }[];

const run = async (spec: Checks, place: Place): Promise<CheckResult[]> =>
  (await import("./run.ts")).runChecks(spec, place);

/** Commands that must pass. */
export const checksProof: Proof<Checks, Before, CheckResult[]> = {
  demand: ({ commands }) => `${commands.map((command) => `\`${command}\``).join(", ")} must pass`,

  needsBaseline: ({ commands, perItem }, before = []) =>
    !perItem && commands.some((command) => !before.some((check) => check.command === command)),

  async baseline(spec, earlier = [], place) {
    const checks = await run(spec, place);
    const now = checks.map((check) => ({ command: check.command, passed: passed(check) }));
    return { base: uniqueBy([...earlier, ...now], ({ command }) => command), checks };
  },

  observe: (spec, _, place) => run(spec, place),

  judge: (_spec, _before, checks) => ({
    checks,
    problems: checks.filter((check) => !passed(check)).map((check) => ({ type: "check-failed", check })),
    facts: checks.filter(passed).map(describeCheck),
  }),
};
