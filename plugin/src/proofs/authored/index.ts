import { load } from "../../basics/loading.ts";
import type { Proof } from "../proof.ts";
import { type Objection, objectionWith } from "../results.ts";
import { among, failedIn, failsBeyond, lostBetween, passedIn } from "../tests/runs.ts";
import type { Authoring, AuthorsRun, AuthorsWork } from "./observe.ts";

/** Tests that don't load or build yet fail too. With exit codes alone, a check that is red is all that shows. */
function hasNewFailure({ result, start, now }: AuthorsRun): boolean {
  if (result.outcome !== "failed") return false;
  return !start?.tests || !now.tests || failsBeyond(now, start) || lostBetween(start, now).length > 0;
}

/**
 * The tests that passed, and now fail or are gone. Those in a file or a package that does not load yet are neither:
 * the verdict on the work has them run again.
 */
function brokenIn({ start, now }: AuthorsRun): string[] {
  const loading = new Set(passedIn(now).map(({ file }) => file));
  const gone = now.isCut ? [] : lostBetween(start, now).filter(({ file }) => loading.has(file));
  return [...among(failedIn(now), passedIn(start)), ...gone].map(({ name }) => name);
}

function objectionsOf({ saysNone, hasExplained, disputed }: Authoring, work: AuthorsWork): Objection[] {
  const { code, edited, removed, trials } = work;
  if (code.length > 0 || disputed) return objectionWith("code-changed", code);
  const stuck = trials.find(({ result }) => result.outcome === "timed-out");
  if (stuck) return [{ type: "check-failed", check: stuck.result }];
  const followsTheTask = hasExplained && edited.length + removed.length > 0;
  const broken = followsTheTask ? [] : [...removed, ...trials.flatMap(brokenIn)];
  if (broken.length > 0) return objectionWith("tests-broken", [...new Set(broken)]);
  return saysNone || trials.some(hasNewFailure) ? [] : [{ type: "no-failing-test" }];
}

/** Tests that are written before the work must fail, break no other, and come with no change to the code. */
export const authoredProof: Proof<Authoring, never, AuthorsWork> = {
  observe: async (spec, _, place) => (await load(() => import("./observe.ts"))).observeAuthor(spec, place),

  judge(spec, _, work) {
    const areTelling = spec.disputed ? work.tests.paths.length > 0 : work.trials.some(hasNewFailure);
    return {
      objections: objectionsOf(spec, work),
      checks: work.trials.map(({ result }) => result),
      authored: areTelling ? [work.tests] : [],
    };
  },
};
