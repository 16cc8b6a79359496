// Measuring the best state and an idea in turn. A copy may be quicker or slower than the real folder, so both run in one.

import { messageOf } from "../../basics/refusal.ts";
import { inCopyOf, type Site } from "../copy.ts";
import type { Place } from "../proof.ts";
import { describeObjections } from "../results.ts";
import type { Comparison } from "../tests/comparison.ts";
import { measureOnce, type NoValue } from "./run.ts";
import { type Measure, type Pair, wantsAnotherPair } from "./values.ts";

/** `blind` is why scratch copies can't tell. */
export type InTurn = { pairs: Pair[] } | { objection: NoValue } | { blind: string };

async function takeTurns(spec: Measure, sites: Record<keyof Pair, Site>, signal: AbortSignal): Promise<InTurn> {
  // The first run in a copy may have to build, or to fill caches, so it does not count.
  const trial = await measureOnce(spec, sites.best, signal);
  if ("objection" in trial) return { blind: `in a scratch copy ${describeObjections([trial.objection])}` };
  await measureOnce(spec, sites.idea, signal);
  const pairs: Pair[] = [];
  while (wantsAnotherPair(pairs, spec)) {
    const pair = { best: 0, idea: 0 };
    // On a machine that keeps getting quicker, a side that always ran second would always win.
    for (const side of pairs.length % 2 ? (["best", "idea"] as const) : (["idea", "best"] as const)) {
      const run = await measureOnce(spec, sites[side], signal);
      if ("objection" in run) return run;
      pair[side] = run.value;
    }
    pairs.push(pair);
  }
  return { pairs };
}

export async function measureInTurn(spec: Measure, sides: Comparison | undefined, place: Place): Promise<InTurn> {
  if (!sides) return { blind: "there is no checkpoint of it" };
  const { start, now: present } = sides;
  place.show("measuring the idea in turn with the best so far");
  try {
    return await inCopyOf(place, { snapshot: start, present }, (best) =>
      inCopyOf(place, { snapshot: present, present }, (idea) => takeTurns(spec, { best, idea }, place.signal)),
    );
  } catch (error) {
    place.signal.throwIfAborted();
    return { blind: `a scratch copy failed (${messageOf(error)})` };
  }
}
