import { defined, pick } from "../basics/collections.ts";
import { MINUTE } from "../basics/quantities.ts";
import { Refusal } from "../basics/refusal.ts";
import type { Calendar } from "./calendar.ts";
import { namesTask } from "./commands/goal.ts";
import type { RuleCommand } from "./commands/loop.ts";
import type { ScheduleCommand } from "./commands/schedule.ts";
import type { Rule } from "./rule.ts";
import { keysIn, type Options, type Preset, type Settings, usualTurns } from "./table.ts";

export type DoneCondition =
  | { type: "marker"; value: string; where: "assistant-end" | "assistant-any" }
  | { type: "regex"; pattern: string; flags: string };

/** An issue as it stood when the loop began, with the comments that count. */
export interface ReadIssue {
  number: number;
  url: string;
  title: string;
  text: string;
}

/** What a command's words or a rule say, and no option does. */
interface Worded {
  /** The project's own test command, if the agent could run it without asking for permission. */
  testCommand?: string;
  lintCommands?: string[];
  /** The checks that a plan named at the start, and those of the task in hand. */
  planChecks?: { all: string[]; byTask: Record<string, string[]> };
  taskChecks?: string[];
  /** Which of Task Master's lists the plan is. */
  planTag?: string;
  /** Where a plan's tasks are committed. */
  branch?: string;
  /** The loop works for a parent, on the task with this id. They and its other children share `folder`. */
  parent?: { folder: string; task: string };
  /** What to call the first model, where `auto-loop run` drives a loop that has others. */
  firstModel?: string;
  /** All the models that the user named, where some can't be used in this run. A later run may use them. */
  namedModels?: Pick<Options, "fallback" | "escalate">;
  readIssue?: ReadIssue;
  /** The plan was made for the loop's text, and is no file of the project's. */
  isOwnPlan?: boolean;
  /** The user has set no limit on turns, so each further stage brings those that its tasks need. */
  hasUsualTurns?: boolean;
  request?: string;
  doneWhen?: DoneCondition[];
  /** The time limit is the settings', which is meant for work, and not for the wait between a schedule's runs. */
  onlyRunsCount?: boolean;
  intervalMs?: number;
  calendar?: Calendar;
}

/** What the user asked for: flags laid over a rule and the settings. A loop's parts follow from this. */
export interface Terms {
  preset: Preset;
  /** The user's words: a task, message, objective or prompt. */
  text: string;
  options: Settings & Worded;
}

/** The project's default proof is about finishing a task, which some loops never claim to do. */
export const UNPROVED: Options = {
  verify: [],
  holdout: [],
  protect: [],
  plan: undefined,
  review: false,
  requireProof: false,
};

/** A review model in the settings says who reviews. Only the flag also asks for a review. */
export function withImplied(flags: Options): Options {
  return flags.reviewModel ? { ...flags, review: true } : flags;
}

function optionsOfRule(rule: Rule = {}): Options {
  const { maxTurns, maxMinutes, ...spending } = rule.budget ?? {};
  const limits = { ...spending, maxIterations: maxTurns, for: maxMinutes && maxMinutes * MINUTE };
  return defined({ ...pick(rule, keysIn("rule")), ...limits });
}

/** The flags win over the rule, and the rule over the settings. */
function layered(settings: Settings, rule: Rule | undefined, flags: Options): Settings {
  return { ...settings, ...optionsOfRule(rule), ...withImplied(defined(flags)) };
}

function objectiveOf(text: string, rule?: Rule): string {
  const objective = text || rule?.objective;
  if (!objective)
    throw new Refusal(`The rule "${rule?.name}" has no objective. Give one in the rule or in the command.`);
  return objective;
}

/** The task of a loop that works through a plan with no further instructions. */
const planTask = (path: string): string => `Work through ${path}`;

const issueTask = (number: string): string => `Resolve issue #${number}`;

/** The user's own words, and nothing where the text only stands in for a plan or an issue. */
export function wordsOfUser({ text, options: { tasks = "", issue = "" } }: Terms): string {
  return [planTask(tasks), issueTask(issue)].includes(text) ? "" : text;
}

const IDEAS_WITHOUT_GAIN = 8;
const WAYS = { tasks: "--tasks", minimize: "--minimize", maximize: "--maximize", forceLoop: "--ralph" } as const;

/** The terms of `--tasks`, `--minimize` and `--maximize`, which each decide for themselves when the loop is done. */
function steeredTerms(task: string, flags: Options, settings: Settings, rule?: Rule): Terms {
  const { tasks, minimize, maximize, plan, requireProof } = flags;
  const ways = [
    ...Object.entries(WAYS).flatMap(([key, flag]) => (key in flags ? flag : [])),
    ...(plan ? ["--plan"] : []),
    ...(requireProof && !tasks ? ["--require-proof"] : []),
  ];
  if (ways.length > 1) throw new Refusal(`${ways.join(" and ")} can't be combined.`);
  // A plan's own limit follows from its size.
  const defaults = tasks ? {} : { maxIterations: usualTurns(settings), stall: IDEAS_WITHOUT_GAIN };
  const options = {
    ...layered({ ...settings, ...defaults }, rule, flags),
    plan: undefined,
    ...(!tasks && { requireProof: false }),
  };
  const standIn = tasks
    ? planTask(tasks)
    : `${minimize ? "Lower" : "Raise"} the value that \`${minimize ?? maximize}\` prints`;
  return { preset: "goal", text: task || rule?.objective || standIn, options };
}

/** Writing a plan changes no code, so the project's proofs have nothing to judge. */
function draftTerms(goal: string, flags: Options, settings: Settings): Terms {
  const defaults = { ...UNPROVED, noChecks: true, fresh: false, maxIterations: usualTurns(settings) };
  return { preset: "goal", text: goal, options: layered({ ...settings, ...defaults }, undefined, flags) };
}

/** A child has its options from its parent, which alone speaks to the user. */
function childTerms(task: string, flags: Options, settings: Settings): Terms {
  const silent = { plan: undefined, notify: [], onStop: undefined, onWait: undefined };
  return { preset: "goal", text: task, options: { ...layered(settings, undefined, flags), ...silent } };
}

export function goalTerms(text: string, flags: Options, settings: Settings, rule?: Rule): Terms {
  if ("parent" in flags) return childTerms(text, flags, settings);
  if (flags.pr && flags.noCommit) throw new Refusal("--pr pushes commits, so it does not go with --no-commit.");
  const isIssueAlone = !text && flags.issue && !namesTask({ ...flags, issue: undefined });
  const terms = termsOfWork(isIssueAlone ? issueTask(`${flags.issue}`) : text, flags, settings, rule);
  const hasUsualTurns = flags.pr && layered(settings, rule, flags).maxIterations === undefined;
  return hasUsualTurns ? { ...terms, options: { ...terms.options, hasUsualTurns } } : terms;
}

function termsOfWork(task: string, flags: Options, settings: Settings, rule?: Rule): Terms {
  if (flags.out) return draftTerms(task, flags, settings);
  const rival = (["minimize", "maximize", "forceLoop"] as const).find((key) => key in flags);
  if (flags.testsFirst && rival) throw new Refusal(`--tests-first and ${WAYS[rival]} can't be combined.`);
  if (flags.parallel && flags.noCommit)
    throw new Refusal("--parallel joins the tasks by their commits, so it does not go with --no-commit.");
  if (flags.tasks ?? flags.minimize ?? flags.maximize) return steeredTerms(task, flags, settings, rule);
  if (flags.forceLoop && withImplied(flags).review)
    throw new Refusal("--ralph ignores claims, so --review has none to review.");
  const forced = flags.forceLoop && { review: false, stall: flags.stall ?? 0 };
  const options = layered({ ...settings, maxIterations: usualTurns(settings) }, rule, flags);
  return { preset: "goal", text: objectiveOf(task, rule), options: { ...options, ...forced } };
}

export function wantsWorktree({ worktree, noWorktree, setup, parallel, pr }: Options, settings: Settings): boolean {
  if (worktree && noWorktree) throw new Refusal("Give --worktree or --no-worktree, not both.");
  if (parallel && noWorktree)
    throw new Refusal("--parallel gives each task a worktree, so it does not go with --no-worktree.");
  const isWanted = !noWorktree && (parallel !== undefined || pr || (worktree ?? settings.worktree ?? false));
  if (setup && !isWanted) throw new Refusal("--setup prepares a worktree, so it goes with --worktree.");
  return isWanted;
}

export function timeboxTerms(message: string, durationMs: number, flags: Options, settings: Settings): Terms {
  const options = layered({ ...settings, ...UNPROVED, maxIterations: undefined }, undefined, flags);
  return { preset: "timebox", text: message, options: { ...options, for: durationMs } };
}

export function ruleTerms({ goal, request, flags }: RuleCommand, settings: Settings, rule?: Rule): Terms {
  const defaults = {
    // A budget in time alone has no turn limit.
    maxIterations: (flags.for ?? rule?.budget?.maxMinutes) ? undefined : usualTurns(settings),
    for: settings.for ?? ((settings.defaultMaxMinutes ?? 0) * MINUTE || undefined),
  };
  const options = layered({ ...settings, ...defaults }, rule, flags);
  const worded = { request: request || undefined, doneWhen: rule?.doneWhen };
  return { preset: "rule", text: objectiveOf(goal, rule), options: { ...options, ...worded } };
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

export function scheduleTerms({ prompt, flags, intervalMs, calendar }: ScheduleCommand, settings: Settings): Terms {
  if (flags.name && (!/^[\p{L}\p{N}][\p{L}\p{M}\p{N}_.-]{0,59}$/u.test(flags.name) || flags.name === "all")) {
    throw new Refusal(
      '--name takes up to 60 letters, digits and hyphens, other than "all". For example: --name check-deploy',
    );
  }
  const slug = prompt ? slugOf(prompt) : "maintenance";
  const defaults = {
    ...UNPROVED,
    // Each item of a list is checked.
    ...(flags.each && pick(settings, ["verify", "holdout", "protect"])),
    maxIterations: undefined,
    fresh: false,
    name: slug && slug !== "all" ? slug : "loop",
  };
  const options = layered({ ...settings, ...defaults }, undefined, flags);
  return {
    preset: "schedule",
    text: prompt,
    options: { ...options, intervalMs, calendar, onlyRunsCount: !!settings.for && !flags.for },
  };
}

/** The same prompt on the same subject, however often it runs. */
export function purposeKey({ text, options: { watch, file, cmd, each } }: Terms): string {
  return JSON.stringify([text, watch ?? file ?? cmd ?? each]);
}
