import { KB, MINUTE } from "../basics/quantities.ts";
import { Refusal } from "../basics/refusal.ts";
import type {
  Definition,
  DoneCondition,
  GoalDefinition,
  Limits,
  Proof,
  RuleDefinition,
  ScheduleDefinition,
  Source,
  TimeboxDefinition,
  Timing,
} from "../engine/definition.ts";
import type { RuleCommand } from "./commands/loop.ts";
import type { ScheduleCommand } from "./commands/schedule.ts";
import type { Flags } from "./flags.ts";
import type { Rule } from "./rule.ts";
import { daysToMs, type Settings } from "./schemas.ts";

const DEFAULT_STALL = 3;
const DEFAULT_MARKER: DoneCondition = { type: "marker", value: "[GOAL_COMPLETE]", where: "assistant-end" };

/** Settings with a rule and flags laid over them. */
type Choices = Settings & Flags;

function defined<T extends object>(values: T): T {
  return Object.fromEntries(Object.entries(values).filter(([, value]) => value !== undefined)) as T;
}

function choose(settings: Settings, flags: Flags, rule: Rule = {}): Choices {
  const { budget = {}, verify, protect, plan, review, fresh, idleDelayMs, cooldownMs, resumeOnMessage } = rule;
  const { maxTurns: maxIterations, maxMinutes, maxCost, maxTokens } = budget;
  const limits = { maxIterations, for: maxMinutes && maxMinutes * MINUTE, maxCost, maxTokens };
  const fromRule = { ...limits, verify, protect, plan, review, fresh, idleDelayMs, cooldownMs, resumeOnMessage };
  return { ...settings, ...defined(fromRule), ...defined(flags) } as Choices;
}

export function limitsOf({ maxIterations, for: durationMs, maxTokens, maxCost }: Flags): Limits {
  return defined({ iterations: maxIterations, durationMs, tokens: maxTokens, cost: maxCost });
}

/** The parts of a proof that these flags name. */
export function proofOf(flags: Flags): Partial<Proof> {
  const { verify, verifyTimeout: verifyTimeoutMs, protect, allowTestChanges, plan, reviewModel } = flags;
  const review = flags.review ?? (reviewModel ? true : undefined);
  return defined({ verify, verifyTimeoutMs, protect, allowTestChanges, plan, review, reviewModel });
}

function common(text: string, choices: Choices, flags: Flags): Omit<TimeboxDefinition, "kind"> {
  const unproved = { verify: [], protect: [], allowTestChanges: false, verifyTimeoutMs: choices.verifyTimeout };
  // A review model in the settings says who reviews; only the flag also asks for a review.
  const review = Boolean(choices.review || flags.reviewModel);
  return {
    text,
    limits: limitsOf(choices),
    proof: { ...unproved, ...proofOf(choices), review },
    fresh: choices.fresh ?? false,
    delayMs: choices.debounceMs,
    retryDelayMs: choices.retryDelayMs,
    promptTimeoutMs: choices.promptTimeoutMs,
    onStop: choices.onStop,
    logging: choices.enableLogging ?? false,
  };
}

/** The project's default checks are about finishing a task, which some loops never claim to do. */
function withoutDefaultProof(settings: Settings): Settings {
  return { ...settings, verify: [], protect: [], review: false };
}

function objectiveOf(text: string, rule?: Rule): string {
  const objective = text || rule?.objective;
  if (!objective)
    throw new Refusal(`The rule "${rule?.name}" has no objective. Give one in the rule or in the command.`);
  return objective;
}

export function defineGoal(task: string, flags: Flags, settings: Settings, rule?: Rule): GoalDefinition {
  const choices = choose(settings, flags, rule);
  const force = flags.forceLoop ?? false;
  if (force && (flags.review || flags.reviewModel))
    throw new Refusal("--ralph ignores claims, so --review has none to review.");
  if (force) choices.review = false;
  const stall = flags.stall ?? (force ? 0 : (settings.stall ?? DEFAULT_STALL));
  return { kind: "goal", ...common(objectiveOf(task, rule), choices, flags), force, stall };
}

export function defineTimebox(
  message: string,
  durationMs: number,
  flags: Flags,
  settings: Settings,
): TimeboxDefinition {
  const base = common(message, choose(withoutDefaultProof(settings), flags), flags);
  return { kind: "timebox", ...base, limits: defined({ ...base.limits, iterations: undefined, durationMs }) };
}

export function defineRule({ goal, request, flags }: RuleCommand, settings: Settings, rule?: Rule): RuleDefinition {
  const choices = choose(settings, flags, rule);
  const base = common(objectiveOf(goal, rule), choices, flags);
  const asked = { turns: flags.maxIterations ?? rule?.budget?.maxTurns, time: flags.for ?? rule?.budget?.maxMinutes };
  const defaultTime = settings.defaultMaxMinutes ? settings.defaultMaxMinutes * MINUTE : undefined;
  const limits = {
    ...base.limits,
    iterations: asked.turns ?? (asked.time ? undefined : settings.maxIterations),
    durationMs: base.limits.durationMs ?? defaultTime,
  };
  return {
    kind: "rule",
    ...base,
    limits: defined(limits),
    delayMs: choices.idleDelayMs,
    rule: rule?.name,
    request: request || undefined,
    doneWhen: rule?.doneWhen ?? [DEFAULT_MARKER],
    cooldownMs: choices.cooldownMs,
    resumeOnMessage: choices.resumeOnMessage ?? false,
  };
}

function sourceOf({ watch, file, cmd, each, onChange = false, batch = 1, ...settings }: Choices): Source | undefined {
  const polling = { fileEveryMs: settings.watchInterval, folderEveryMs: settings.watchFolderInterval };
  if (watch) return { type: "watch", path: watch, ...polling };
  if (file) return { type: "file", path: file, onChange };
  if (cmd) return { type: "cmd", command: cmd, onChange, timeoutMs: settings.cmdTimeout };
  return each ? { type: "each", path: each, batch, tries: settings.itemTries } : undefined;
}

function timingOf({ intervalMs, calendar, prompt, flags }: ScheduleCommand, settings: Settings): Timing {
  if (intervalMs) return { type: "interval", everyMs: intervalMs };
  if (calendar) return { type: "calendar", ...calendar };
  if (flags.watch || flags.each) return { type: "none" };
  if (!prompt) return { type: "interval", everyMs: settings.defaultInterval };
  return {
    type: "self-paced",
    minMs: settings.selfPacedMin,
    maxMs: Math.max(settings.selfPacedMin, settings.selfPacedMax),
  };
}

/** A few words of the purpose, such as `check-deploy`. */
function slugOf(text: string): string {
  const words =
    text
      .slice(0, 200)
      .toLowerCase()
      .match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  const telling = words.filter((word) => !/^(?:the|a|an|whether|if|please|to|of|and|is|for)$/.test(word));
  return [...telling.slice(0, 4).join("-")].slice(0, 40).join("");
}

export function defineSchedule(command: ScheduleCommand, settings: Settings): ScheduleDefinition {
  const { prompt, flags } = command;
  const choices = choose(flags.each ? { ...settings, review: false } : withoutDefaultProof(settings), flags);
  const base = common(prompt, choices, flags);
  if (flags.name && (!/^[\p{L}\p{N}][\p{L}\p{M}\p{N}_.-]{0,59}$/u.test(flags.name) || flags.name === "all")) {
    throw new Refusal(
      '--name takes up to 60 letters, digits and hyphens, other than "all". For example: --name check-deploy',
    );
  }
  const slug = prompt ? slugOf(prompt) : "maintenance";
  return {
    kind: "schedule",
    ...base,
    limits: defined({ ...base.limits, iterations: flags.maxIterations }),
    fresh: false,
    delayMs: 0,
    name: flags.name ?? (slug && slug !== "all" ? slug : "loop"),
    timing: timingOf(command, settings),
    source: sourceOf(choices),
    steerHint: settings.steerHint ?? false,
    expiryMs: daysToMs(settings.expiryDays),
    maxRepeats: settings.maxRepeats,
    contentsMaxBytes: Math.round(settings.contentsMaxKb * KB),
    loopFileMaxBytes: Math.round(settings.loopFileMaxKb * KB),
  };
}

/** Whether two schedules have one purpose: the same prompt on the same source, however often. */
export function isSamePurpose(one: Definition, other: ScheduleDefinition): boolean {
  const subject = ({ source }: ScheduleDefinition): string | undefined =>
    source?.type === "cmd" ? source.command : source?.path;
  return one.kind === "schedule" && one.text === other.text && subject(one) === subject(other);
}
