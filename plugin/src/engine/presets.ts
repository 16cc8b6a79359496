import { defined, pick } from "../basics/collections.ts";
import { daysToMs, KB, MINUTE } from "../basics/quantities.ts";
import { readSlashCommand } from "../options/slash-command.ts";
import { limitsOf, type Preset } from "../options/table.ts";
import type { DoneCondition, Terms } from "../options/terms.ts";
import type { Checks } from "../proofs/checks/spec.ts";
import type { Specs } from "../proofs/index.ts";
import type { Check } from "../proofs/results.ts";
import type { Definition, Input, Outcomes, Task, Timing } from "./definition.ts";

type Parts = Pick<Definition, "trigger" | "work" | "signal"> & { outcomes: Partial<Outcomes> };

const DEFAULT_MARKER: DoneCondition = { type: "marker", value: "[GOAL_COMPLETE]", where: "assistant-end" };
/** A review may take as long as a check, and never less than this. */
const REVIEW_TIMEOUT_MS = 30 * MINUTE;

const USUAL_OUTCOMES: Outcomes = {
  onStall: { type: "ignore" },
  onEsc: "paused",
  onOvertime: "let-finish",
  inPlanMode: "hold-unless-started-there",
  completesAt: [],
  resumesOnMessage: ["blocked"],
};

function goal({ options }: Terms): Parts {
  const { debounceMs, forceLoop, stall, tasks, branch, minimize, maximize } = options;
  const plain: Parts = {
    trigger: { type: "idle", delayMs: debounceMs, cooldownMs: 0 },
    work: { type: "task" },
    signal: { type: "checklist", readsStatus: !forceLoop },
    outcomes: {
      onStall: stall > 0 ? { type: "pause", after: stall } : { type: "ignore" },
      onOvertime: "interrupt",
      inPlanMode: "run",
      completesAt: forceLoop ? ["max-iterations"] : [],
    },
  };
  if (tasks) return { ...plain, work: { type: "plan", path: tasks, branch, atOnce: options.parallel } };
  if (options.parent ?? options.out) return { ...plain, work: { type: options.parent ? "assigned" : "draft" } };
  if (!minimize && !maximize) return plain;
  const outcomes: Parts["outcomes"] = { ...plain.outcomes, onStall: { type: "ignore" } };
  return { ...plain, work: { type: "improving", tries: stall }, signal: { type: "idea" }, outcomes };
}

function timebox({ options }: Terms): Parts {
  return {
    trigger: { type: "idle", delayMs: options.debounceMs, cooldownMs: 0 },
    work: { type: "task", input: { type: "inline-commands" } },
    signal: { type: "none" },
    outcomes: {
      onStall: { type: "slow" },
      onEsc: "cancelled",
      inPlanMode: "hold",
      completesAt: ["out-of-time", "max-iterations"],
    },
  };
}

function rule({ options }: Terms): Parts {
  const { idleDelayMs, cooldownMs, request, doneWhen = [DEFAULT_MARKER], resumeOnMessage } = options;
  return {
    trigger: { type: "idle", delayMs: idleDelayMs, cooldownMs },
    work: { type: "task", request, wrapsUp: true },
    signal: { type: "marker", doneWhen },
    outcomes: {
      completesAt: doneWhen.length > 0 ? [] : ["out-of-time", "max-iterations"],
      resumesOnMessage: resumeOnMessage ? ["blocked", "cancelled", "paused"] : ["blocked"],
    },
  };
}

function timingOf({ text, options }: Terms): Timing {
  const { intervalMs, calendar, watch, each, selfPacedMin, selfPacedMax } = options;
  if (intervalMs) return { type: "interval", everyMs: intervalMs };
  if (calendar) return { type: "calendar", ...calendar };
  if (watch || each) return { type: "none" };
  if (!text) return { type: "interval", everyMs: options.defaultInterval };
  return { type: "self-paced", minMs: selfPacedMin, maxMs: Math.max(selfPacedMin, selfPacedMax) };
}

function inputOf({ text, options }: Terms): Input | undefined {
  const { watch, file, cmd, onChange = false } = options;
  const maxBytes = Math.round(options.contentsMaxKb * KB);
  if (!text) return { type: "loop-file", maxBytes: Math.round(options.loopFileMaxKb * KB) };
  if (watch) return { type: "changed-file", path: watch, onChange, maxBytes };
  if (file) return { type: "file", path: file, onChange, maxBytes };
  return cmd ? { type: "command", command: cmd, onChange, maxBytes, timeoutMs: options.cmdTimeout } : undefined;
}

function schedule(terms: Terms): Parts {
  const { watch, watchInterval, watchFolderInterval, expiryDays, maxRepeats, each, batch = 1 } = terms.options;
  const shared: Pick<Parts, "trigger" | "signal"> = {
    trigger: {
      type: "schedule",
      timing: timingOf(terms),
      watch: watch ? { path: watch, fileEveryMs: watchInterval, folderEveryMs: watchFolderInterval } : undefined,
      expiryMs: daysToMs(expiryDays),
      maxRepeats,
    },
    signal: { type: "loop-line", hint: terms.options.steerHint ?? false },
  };
  if (!each) {
    const work: Task = { type: "task", input: inputOf(terms), command: readSlashCommand(terms.text) };
    return { ...shared, work, outcomes: { completesAt: ["max-iterations"], resumesOnMessage: [] } };
  }
  return {
    ...shared,
    work: { type: "list", path: each, batch, tries: terms.options.itemTries },
    outcomes: { resumesOnMessage: [] },
  };
}

const PRESETS: Record<Preset, (terms: Terms) => Parts> = { goal, timebox, rule, schedule };

function checksOf({ options }: Terms, work: Parts["work"]): Checks | undefined {
  const { verify = [], holdout = [], testCommand, lintCommands = [], noChecks, junit = [], tests = [] } = options;
  const { allowTestChanges = false, allowOldFailures = false, requireProof = false } = options;
  const asked = [...verify, ...(options.planChecks?.all ?? [])];
  const shown: Check[] = [...new Set([...asked, ...(options.taskChecks ?? [])])].map((command) => ({ command }));
  // Under --require-proof a loop can't do without its tests, so they stand as if they had been typed.
  const own: Check[] = [
    ...(testCommand ? [{ command: testCommand, ...(!requireProof && { implied: true as const }) }] : []),
    ...lintCommands.map((command): Check => ({ command, implied: true, lints: true })),
  ];
  if (asked.length === 0 && !noChecks)
    shown.push(...own.filter(({ command }) => !options.taskChecks?.includes(command)));
  const checks = [...shown, ...holdout.map((command): Check => ({ command, hidden: true }))];
  const terms = { junit, tests, allowTestChanges, allowOldFailures, requireProof, timeoutMs: options.verifyTimeout };
  const role = { perItem: work.type === "list", onlyGuard: work.type === "improving" };
  return checks.length > 0 ? { checks, ...role, ...terms, ...pick(options, ["breaks", "tasks"]) } : undefined;
}

function proofsOf(terms: Terms, work: Parts["work"]): Specs {
  const { verifyTimeout: timeoutMs, protect = [], plan, review, reviewModel } = terms.options;
  const { minimize, maximize, metric, target, noConfirm, tests = [] } = terms.options;
  const command = minimize ?? maximize;
  const direction = minimize ? -1 : 1;
  return defined({
    measure: command ? { command, metric, direction, target, confirms: !noConfirm, timeoutMs, tests } : undefined,
    checks: checksOf(terms, work),
    protect: protect.length > 0 ? protect : undefined,
    plan,
    draft: terms.options.out,
    review: review ? { model: reviewModel, timeoutMs: Math.max(timeoutMs, REVIEW_TIMEOUT_MS) } : undefined,
  });
}

export function define({ preset, text, options }: Terms): Definition {
  const terms = { preset, text, options };
  const parts = PRESETS[preset](terms);
  const outcomes = { ...USUAL_OUTCOMES, ...parts.outcomes };
  return { ...terms, ...parts, outcomes, proofs: proofsOf(terms, parts.work), limits: limitsOf(options) };
}

/** An option that is given as undefined is lifted. */
export function redefine(
  definition: Definition,
  changes: Partial<Terms["options"]>,
  text = definition.text,
): Definition {
  return define({ ...definition, text, options: { ...definition.options, ...changes } });
}
