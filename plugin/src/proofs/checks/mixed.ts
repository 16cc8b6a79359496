// What one check makes of other mixes of tests and code, all in one scratch copy.

import { isUnread, tryBreaks } from "../breaks/trial.ts";
import { inCopyOf } from "../copy.ts";
import { brokenOriginals, type Evidence, editedIn, failsOnOldCode } from "../tests/evidence.ts";
import { claimedGainOf, isMended } from "../tests/gain.ts";
import { type Narrowing, narrow, widened } from "../tests/narrowing.ts";
import { lostBetween, reproduces } from "../tests/runs.ts";
import type { Attempt, Copy, Mixing } from "./mixing.ts";
import { rerunIfNewlyRed, runAt } from "./run.ts";

/** Breaks need a check that runs tests: a linter that went from red to green would notice none. */
function wantsBreaks({ breaks, split, now }: Mixing, evidence: Evidence): boolean {
  const gain = claimedGainOf(evidence);
  const runsTests = now.tests !== undefined || split.trailNow.commands.some((command) => /test|spec/i.test(command));
  return breaks !== false && gain !== undefined && (gain.by === "agent" || runsTests);
}

/** Each run happens only where it can tell something. Gives nothing if the copy is not true to the project. */
async function examine(mixing: Mixing, known: Evidence, copy: Copy): Promise<Evidence | undefined> {
  const { sides, split, now } = mixing;
  const { start } = known;
  const { attempt } = copy;
  const evidence = { ...known };
  const isEdited = editedIn(split.changes).length > 0;
  // No original test was edited or lost, so the real run has already tried them on the new code.
  const hasRun = copy.isNarrowed && !isEdited && start?.passed && lostBetween(start, now).length === 0;
  const withOriginals = hasRun ? undefined : await split.originals();
  if (withOriginals)
    evidence.originals = await rerunIfNewlyRed(() => attempt(withOriginals, split.trailThen), start, true);
  const isBroken = evidence.originals !== undefined && brokenOriginals(evidence) !== undefined;
  const withOldCode = split.changes.length > 0 && (isBroken || !isMended(evidence)) && (await split.onOldCode());
  if (withOldCode) evidence.onOldCode = await attempt(withOldCode, split.trailNow);

  // Trust a pass in the copy only if the copy fails as the start did, and a failure only if it matches the real run.
  const hasFailed = isBroken || failsOnOldCode(evidence);
  const mustFailAtStart = !hasFailed && isEdited && start?.passed === false;
  if (mustFailAtStart && (await attempt(sides.start, split.trailThen)).passed) return undefined;
  if (hasFailed || wantsBreaks(mixing, evidence)) {
    const control = await rerunIfNewlyRed(() => attempt(sides.now, split.trailNow), now, true);
    if (!reproduces(control, now)) return undefined;
    if (wantsBreaks(mixing, evidence)) evidence.trial = await tryBreaks(mixing, evidence, copy, control);
  }
  const isUnmoved = evidence.trial ? evidence.trial.noticed.length === 0 : withOldCode && !hasFailed;
  if (isUnmoved && copy.brought.length > 0 && (await isUnread(mixing, copy)))
    evidence.prebuilt = copy.brought.map(sides.shown);
  return evidence;
}

export async function runMixed(mixing: Mixing, evidence: Evidence): Promise<Partial<Evidence>> {
  const { job, sides, split } = mixing;
  if (split.changes.length === 0 && !wantsBreaks(mixing, evidence)) return {};
  const began = performance.now();
  const inCopy = (narrowing?: Narrowing): Promise<Evidence | undefined> =>
    inCopyOf(job.place, { snapshot: sides.now, present: sides.now }, async (site, scratch) => {
      await scratch.remove(narrowing?.paths ?? []);
      const attempt: Attempt = async (snapshot, trail, { texts, timeoutMs } = { texts: new Map(), ...job.spec }) => {
        await scratch.show(snapshot, texts);
        return widened(await runAt(site, { ...job, spec: { ...job.spec, timeoutMs } }, trail), narrowing);
      };
      return examine(mixing, evidence, {
        attempt,
        began,
        isNarrowed: narrowing !== undefined,
        brought: scratch.brought,
      });
    });
  const narrowing = await narrow(sides, split, evidence);
  // A check may need all its files, as when it demands coverage.
  const examined = (narrowing && (await inCopy(narrowing))) ?? (await inCopy());
  return (
    examined ?? (split.changes.length > 0 ? { blind: "a scratch copy does not give the project's own result" } : {})
  );
}
