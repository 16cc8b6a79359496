import { join } from "node:path";
import type { Place, Proof } from "../proof.ts";
import type { Finding } from "../results.ts";
import type { GuardScope } from "./guard/index.ts";

const scopeOf = (checks: string[], { directory, folder }: Place): GuardScope => ({
  directory,
  store: join(folder, "tests"),
  checks,
  protect: [],
  tests: true,
});

/** The tests, and what runs them, must not be weakened. The spec is the checks that lead to them. */
export const testsProof: Proof<string[], boolean, Finding[]> = {
  needsBaseline: (_, recorded) => !recorded,

  async baseline(checks, _, place) {
    await (await import("./guard/index.ts")).recordBaseline(scopeOf(checks, place));
    return { base: true };
  },

  observe: async (checks, recorded, place) =>
    recorded ? (await import("./guard/index.ts")).findChanges(scopeOf(checks, place)) : [],

  judge: (_, recorded, findings) => ({
    findings,
    facts: recorded && findings.length === 0 ? ["the test guard found nothing"] : [],
  }),
};
