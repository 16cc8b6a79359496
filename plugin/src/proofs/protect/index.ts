import { join } from "node:path";
import { uniqueBy } from "../../basics/collections.ts";
import type { Place, Proof } from "../proof.ts";
import type { Finding } from "../results.ts";
import type { GuardScope } from "../tests/guard/index.ts";

const scopeOf = (protect: string[], { directory, folder }: Place, recording: number): GuardScope => ({
  directory,
  store: join(folder, "protected", `${recording}`),
  checks: [],
  protect,
  tests: false,
});

const isUnrecorded = (globs: string[], recordings: string[][] = []): boolean =>
  globs.some((glob) => !recordings.flat().includes(glob));

/** Files that must stay as they are. Globs that are added later get a recording of their own, which forgives nothing. */
export const protectProof: Proof<string[], string[][], Finding[]> = {
  demand: (globs) => `${globs.join(", ")} must not change`,
  needsBaseline: isUnrecorded,

  async baseline(globs, recordings = [], place) {
    await (await import("../tests/guard/index.ts")).recordBaseline(scopeOf(globs, place, recordings.length));
    return { base: [...recordings, globs] };
  },

  async observe(globs, recordings = [], place) {
    const { findChanges } = await import("../tests/guard/index.ts");
    const found = await Promise.all(recordings.map((_, recording) => findChanges(scopeOf(globs, place, recording))));
    return uniqueBy(found.flat(), (finding) => JSON.stringify(finding));
  },

  judge: (globs, recordings, findings) => ({
    findings,
    facts: findings.length > 0 || isUnrecorded(globs, recordings) ? [] : ["protected files are unchanged"],
  }),
};
