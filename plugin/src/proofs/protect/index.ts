import { load } from "../../basics/loading.ts";
import type { Proof } from "../proof.ts";
import type { Protected } from "./observe.ts";

const isUnrecorded = (globs: string[], recordings: string[][] = []): boolean =>
  globs.some((glob) => !recordings.flat().includes(glob));

/** Files that must stay as they are. Globs that are added later get a recording of their own, which forgives nothing. */
export const protectProof: Proof<string[], string[][], Protected> = {
  demand: (globs) => `${globs.join(", ")} must not change`,
  needsBaseline: isUnrecorded,

  async baseline(globs, recordings = [], place) {
    const warnings = await (await load(() => import("./observe.ts"))).recordProtected(globs, recordings.length, place);
    return { base: [...recordings, globs], warnings };
  },

  observe: async (globs, recordings = [], place) =>
    (await load(() => import("./observe.ts"))).observeProtected(globs, recordings.length, place),

  judge: (globs, recordings, { count, findings }) => ({
    findings,
    facts:
      count === 0 || findings.length > 0 || isUnrecorded(globs, recordings) ? [] : ["protected files are unchanged"],
  }),
};
