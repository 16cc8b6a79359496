import { defined, pick } from "../../basics/collections.ts";
import { DAY, KB } from "../../basics/quantities.ts";
import { type Claim, initialStates, type Loop, type PartStates, type Turn } from "../../engine/loop.ts";
import { pendingItems } from "../../engine/work/items.ts";
import { DEFAULTS, type Limits, type Options, optionsOf, type Preset } from "../../options/table.ts";
import type { Terms } from "../../options/terms.ts";
import type { Baselines } from "../../proofs/index.ts";
import { type CheckResult, describeCheck, type Finding, type Objection, passed } from "../../proofs/results.ts";
import { readExplanations } from "../../protocol/explanation.ts";
import { noSteps, type Steps } from "../../protocol/steps.ts";
import type { Record2 } from "./format-2.ts";

// What the first release stored: the engine's state as it then was. Only the upgrade may know of this shape.

type Flat = PartStates["context"] & PartStates["budget"] & PartStates["setbacks"] & Omit<PartStates["work"], "steps">;

interface Loop1
  extends Flat,
    Pick<Loop, "id" | "sessionId" | "status" | "reason" | "phase" | "startedAt" | "updatedAt"> {
  definition: Definition1;
  turn?: Omit<Turn, "promptId"> & { ticket: string };
  heartbeatAt?: number;
  expiresAt?: number;
  steps: Steps & { challenged: string[] };
  feedback: { objections?: Objection[]; blocked?: { need: string }; oversized?: boolean };
  baseline?: { checks: Baselines["checks"]; plan?: Baselines["plan"]; guardsTests: boolean; protect: string[][] };
  checks: CheckResult[];
  findings: Finding[];
  explanation?: string;
  pendingClaim?: Claim & { prose: string };
  claimed?: boolean;
  refusal?: { key: string; times: number };
  schedule: PartStates["trigger"] & Omit<PartStates["list"], "items"> & Record<"items" | "worked" | "failed", string[]>;
}

interface Definition1 extends Pick<Terms["options"], "fresh" | "retryDelayMs" | "promptTimeoutMs" | "onStop"> {
  kind: Preset;
  text: string;
  limits: Limits;
  proof: Options & { verifyTimeoutMs: number };
  delayMs: number;
  logging: boolean;
  force?: boolean;
  timing?: { type: string; everyMs?: number; minMs?: number; maxMs?: number; cron?: string; label?: string };
  source?: { type: "watch" | "file" | "cmd" | "each"; path?: string; command?: string; onChange?: boolean } & Partial<
    Record<"fileEveryMs" | "folderEveryMs" | "timeoutMs" | "batch" | "tries", number>
  >;
  expiryMs?: number;
  contentsMaxBytes?: number;
  loopFileMaxBytes?: number;
}

export interface Record1 extends Omit<Record2, "version" | "loop" | "terms"> {
  version: 1;
  loop: Loop1;
  untold?: boolean;
}

function termsOf(definition: Definition1): Terms {
  const { kind, text, limits, proof, delayMs, logging, force, timing, source, ...rest } = definition;
  const { expiryMs, contentsMaxBytes, loopFileMaxBytes, ...sameName } = rest;
  const { verifyTimeoutMs, ...proofs } = proof;
  const renamed = defined({
    [kind === "rule" ? "idleDelayMs" : "debounceMs"]: delayMs,
    verifyTimeout: verifyTimeoutMs,
    enableLogging: logging,
    forceLoop: force,
    intervalMs: timing?.everyMs,
    selfPacedMin: timing?.minMs,
    selfPacedMax: timing?.maxMs,
    calendar: timing?.cron ? { cron: timing.cron, label: `${timing.label}` } : undefined,
    ...(source && { [source.type]: source.path ?? source.command }),
    onChange: source?.onChange,
    watchInterval: source?.fileEveryMs,
    watchFolderInterval: source?.folderEveryMs,
    cmdTimeout: source?.timeoutMs,
    batch: source?.batch,
    itemTries: source?.tries,
    expiryDays: expiryMs && expiryMs / DAY,
    contentsMaxKb: contentsMaxBytes && contentsMaxBytes / KB,
    loopFileMaxKb: loopFileMaxBytes && loopFileMaxBytes / KB,
  }) as Options;
  return { preset: kind, text, options: { ...DEFAULTS, ...sameName, ...proofs, ...renamed, ...optionsOf(limits) } };
}

/** Format 1 worked these out each time that it showed an accepted claim. */
function factsOf({ definition: { proof }, baseline, checks, findings }: Loop1): string[] {
  const { verify = [], protect = [], allowTestChanges, plan, review } = proof;
  const guarded = verify.length > 0 && !allowTestChanges && baseline?.guardsTests;
  const isProtected = protect.length > 0 && protect.every((glob) => baseline?.protect.flat().includes(glob));
  return [
    ...checks.filter(({ command }) => verify.includes(command)).map(describeCheck),
    guarded && findings.length === 0 && "the test guard found nothing",
    isProtected && "protected files are unchanged",
    plan && `every box in ${plan} is ticked`,
    review && "the reviewer approved",
  ].flatMap((fact) => fact || []);
}

export function upgradeFormat1({ loop: old, untold, ...rest }: Record1): Record2 {
  const { challenged, ...steps } = old.steps;
  const { items, worked, failed, tries, left, finishing, ...timing } = old.schedule;
  const { feedback } = old;
  const { guardsTests: _, ...baselines } = old.baseline ?? {};
  const { ticket, ...turn } = old.turn ?? {};
  const completed = pendingItems(worked, { ...noSteps(), dropped: failed }).map(({ text }) => text);
  const initial = initialStates();
  const prose = old.pendingClaim?.prose.split("\n") ?? [];
  const loop: Record2["loop"] = {
    ...initial,
    ...pick(old, ["id", "sessionId", "status", "reason", "phase", "startedAt", "updatedAt"]),
    turn: ticket ? ({ ...turn, promptId: ticket } as Turn) : undefined,
    context: pick(old, ["pastSessions", "startedInPlanMode", "prompts", "briefed", "answeredHere", "asking", "undone"]),
    budget: pick(old, ["iteration", "usage", "spentMs", "activeSince", "allowance", "cutShort"]),
    trigger: { ...timing, ...pick(old, ["heartbeatAt", "expiresAt"]) },
    work: {
      ...initial.work,
      ...pick(old, ["stepsRevision", "stepEdits", "notes", "requested", "wrappedUp"]),
      steps,
      blocker: feedback.blocked && { ...feedback.blocked, steps: steps.open },
    },
    list: { items: { ...noSteps(), open: items, completed, dropped: failed }, tries, left, finishing },
    proof: {
      ...initial.proof,
      ...pick(old, ["checks", "findings", "refusal"]),
      baselines,
      explanation: readExplanations(prose.map((text) => ({ text, place: "text" }))).join("\n") || old.explanation,
      // Its guard read the tests and never ran them, which proves nothing.
      grade: old.checks.length > 0 && old.checks.every(passed) ? "checked" : "unchecked",
      facts: old.claimed ? factsOf(old) : [],
      challenged,
      claim: old.pendingClaim,
      accepted: old.claimed,
    },
    setbacks: pick(old, ["idleTurns", "lostPrompts", "outage", "overflowed"]),
    feedback,
  };
  return { ...rest, version: 2, terms: termsOf(old.definition), loop, unannounced: untold };
}
