import { defined } from "../basics/collections.ts";
import { HOUR, MINUTE, SECOND } from "../basics/quantities.ts";
import { VALUES, type Value } from "./values.ts";

export type Preset = "goal" | "timebox" | "rule" | "schedule";

/** The commands that have flags. `plan` starts a goal loop. */
export type Command = Preset | "plan";

/** Ceilings on a loop's totals. An absent one does not apply. */
export interface Limits {
  iterations?: number;
  durationMs?: number;
  tokens?: number;
  cost?: number;
}

/** Where an option may be given, beside its flags. `resume` lets its flag go with `--resume`. */
type Source = "settings" | "rule" | "state" | "resume";

export interface Option {
  help: string;
  /** Absent for a switch. */
  value?: Value<string | number>;
  repeats?: true;
  default?: number;
  /** Each flag, with the commands that take it. */
  flags?: Record<string, Command[]>;
  /** It is another spelling of this option. */
  means?: string;
  in?: Source[];
  /** It is an argument of the agent's tool, with this description. Every request carries that, so each word counts. */
  tool?: string;
  /** The flag of Pi's own command line that sets it, as in pi-loop. */
  pi?: string;
  limit?: keyof Limits;
  /** It says what is to be proved, or how. */
  proof?: true;
  /** The capability of the host without which it is refused. */
  needs?: "freshContext" | "review" | "children";
  /** Losing it would lift a limit or a safeguard, so a near miss is refused even after the task. */
  vital?: true;
  /** It is a flag only beside one of these. Elsewhere it is another program's, in the task. */
  beside?: string[];
  /** A repository could send the user's work anywhere with it, so it counts only in the user's own settings. */
  ownOnly?: true;
  /** Only `auto-loop run` gives it. */
  internal?: true;
}

const ALL: Command[] = ["goal", "timebox", "rule", "schedule", "plan"];
const PROVED: Preset[] = ["goal", "rule", "schedule"];
const SETTING: Source[] = ["settings"];
const LIMIT: Source[] = ["settings", "state", "resume"];
const PROOF: Source[] = ["settings", "rule", "state", "resume"];
const { count, countOrZero, duration, positive, command, path } = VALUES;

/** Every option. The flags, settings, rule keys, state-file keys, tool arguments and help all come from here. */
// biome-ignore format: a table reads best with a row for each entry
export const OPTIONS = {
  maxIterations: { help: "the most agent turns", value: count, default: 25, limit: "iterations", in: LIMIT, vital: true, tool: "Default 25",
    flags: { max: ["goal", "schedule", "plan"], "max-iterations": ["goal"], turns: ["rule"], times: ["schedule"] } },
  for: { help: "the most time at work, such as 2h", value: duration, limit: "durationMs", in: LIMIT, vital: true, flags: { for: [...PROVED, "plan"] } },
  minutes: { help: "the most minutes at work", value: VALUES.minutes, means: "for", vital: true, flags: { mins: ["rule"], minutes: ["rule"] } },
  maxTokens: { help: "the most tokens, such as 2M", value: VALUES.tokens, limit: "tokens", in: LIMIT, vital: true, flags: { "max-tokens": ALL } },
  maxCost: { help: "the most money", value: VALUES.dollars, limit: "cost", in: LIMIT, vital: true, flags: { "max-cost": ALL } },
  stall: { help: "idle turns before a pause; 0 for never. A metric loop counts ideas with no gain, by default 8", value: countOrZero, default: 3, in: SETTING, flags: { stall: ["goal"] } },
  forceLoop: { help: "run every turn, whatever the agent claims", in: ["state"], vital: true, tool: "Run every iteration", flags: { ralph: ["goal"] } },
  completionPromise: { help: "the text of the agent's <promise>, in place of DONE", value: VALUES.promise, flags: { "completion-promise": ["goal"] } },
  maxModelCalls: { help: "the most model calls in one turn", value: count, default: 500, in: SETTING },
  debounceMs: { help: "the wait before a goal loop's or time-box's next prompt", value: countOrZero, default: 0, in: ["settings", "state"], tool: "" },

  verify: { help: "must pass before the loop completes", value: command, repeats: true, proof: true, in: PROOF, vital: true, tool: "Commands that must pass", flags: { verify: PROVED } },
  verifyTimeout: { help: "how long a check may take", value: duration, default: 10 * MINUTE, proof: true, in: ["settings", "rule", "resume"], flags: { "verify-timeout": PROVED } },
  protect: { help: "files that must stay as they are", value: VALUES.glob, repeats: true, proof: true, in: PROOF, flags: { protect: PROVED } },
  plan: { help: "a checklist whose boxes must be ticked", value: VALUES.plan, proof: true, in: PROOF, flags: { plan: PROVED } },
  holdout: { help: "must pass too, and the agent never sees it", value: command, repeats: true, proof: true, in: ["settings", "resume"], vital: true, flags: { holdout: PROVED } },
  noChecks: { help: "don't run the project's own tests, lint and type check", proof: true, in: ["settings", "resume"], flags: { "no-checks": ["goal"] } },
  requireProof: { help: "something that failed must now pass", proof: true, in: PROOF, flags: { "require-proof": PROVED } },
  breaks: { help: "how many breaks of the change to try on the tests; 0 for none", value: countOrZero, proof: true, in: ["settings", "rule", "resume"], flags: { breaks: PROVED } },
  allowOldFailures: { help: "tests that failed at the start may still fail", proof: true, in: PROOF, flags: { "allow-old-failures": PROVED } },
  tests: { help: "files that are tests, though not by their names", value: VALUES.glob, repeats: true, proof: true, in: ["settings", "rule"] },
  junit: { help: "the JUnit reports that a check writes", value: VALUES.glob, repeats: true, proof: true, in: ["settings", "rule"] },
  allowTestChanges: { help: "let the agent change the tests", proof: true, in: PROOF, flags: { "allow-test-changes": PROVED } },
  review: { help: "a second agent must approve", proof: true, in: PROOF, needs: "review", flags: { review: PROVED } },
  reviewModel: { help: "the reviewer's model", value: VALUES.model, proof: true, in: ["settings", "rule", "resume"], flags: { "review-model": PROVED } },

  fallback: { help: "takes over while the model is out of quota or down", value: VALUES.otherModel, repeats: true, in: ["settings", "resume"], flags: { fallback: ALL } },
  escalate: { help: "takes over a task after two refused claims or a stall", value: VALUES.otherModel, repeats: true, in: ["settings", "resume"], flags: { escalate: ["goal", "plan"] } },
  fallbackAfter: { help: "the wait or outage from which --fallback takes over", value: duration, default: 2 * MINUTE, in: SETTING },
  fresh: { help: "give each turn a new context", in: ["settings", "rule"], needs: "freshContext", flags: { fresh: ["goal", "timebox", "rule"] } },
  tasks: { help: "work through this plan, with a commit for each task", value: VALUES.plan, needs: "freshContext", flags: { tasks: ["goal"] } },
  noCommit: { help: "with --tasks, leave git alone", beside: ["tasks"], flags: { "no-commit": ["goal"] } },
  parallel: { help: "with --tasks or run --each, how many to work on at once", value: count, beside: ["tasks", "each", "resume"], in: ["resume"], needs: "children", flags: { parallel: ["goal"] } },
  parallelChecks: { help: "with --tasks and --parallel, let the checks of several tasks run at once", beside: ["parallel", "resume"], in: ["settings", "resume"], flags: { "parallel-checks": ["goal"] } },
  testsFirst: { help: "have another context write the tests before the work", needs: "freshContext", vital: true, flags: { "tests-first": ["goal"] } },
  out: { help: "the plan's file, in place of PLAN.md", value: VALUES.plan, flags: { out: ["plan"] } },
  overwrite: { help: "replace the plan that is there", flags: { overwrite: ["plan"] } },
  minimize: { help: "keep only the ideas that lower what this prints", value: command, flags: { minimize: ["goal"] } },
  maximize: { help: "keep only the ideas that raise what this prints", value: command, flags: { maximize: ["goal"] } },
  target: { help: "with --minimize or --maximize, the value to reach", value: VALUES.number, beside: ["minimize", "maximize"], flags: { target: ["goal"] } },
  metric: { help: "with --minimize or --maximize, the name on the METRIC line that counts", value: VALUES.metric, beside: ["minimize", "maximize", "resume"], in: SETTING, flags: { metric: ["goal"] } },
  noConfirm: { help: "keep a noisy gain without measuring it again in scratch copies", beside: ["minimize", "maximize", "resume"], proof: true, in: ["settings", "resume"], flags: { "no-confirm": ["goal"] } },
  worktree: { help: "work on a new branch, in a git worktree of its own", in: SETTING, vital: true, flags: { worktree: ["goal"] } },
  noWorktree: { help: "work in this folder, whatever the settings say", flags: { "no-worktree": ["goal"] } },
  setup: { help: "prepares each new worktree", value: command, in: SETTING, flags: { setup: ["goal"] } },
  issue: { help: "the task is this issue, by its number or its URL", value: VALUES.issue, vital: true, flags: { issue: ["goal", "plan"] } },
  pr: { help: "work in a worktree, open a pull request, and follow its CI and remarks", flags: { pr: ["goal"] } },
  ciWait: { help: "how long CI may take to report a pushed commit", value: duration, default: 2 * MINUTE, in: SETTING },
  ciTimeout: { help: "the longest wait for one commit's checks, or for a forge that is down", value: duration, default: 2 * HOUR, in: SETTING },
  item: { help: "the item of a list that the loop is for", value: VALUES.name, internal: true },
  requestId: { help: "do what auto-loop run has left under this id", value: VALUES.name, internal: true, flags: { request: ["goal"] } },
  rule: { help: "take the task and limits from a rule", value: VALUES.rule, flags: { rule: ["goal", "rule"] } },
  resume: { help: "continue a stopped loop", in: ["resume"], flags: { resume: ["goal"] } },
  help: { help: "explain the command", flags: { help: ALL } },
  retryDelayMs: { help: "the first wait in an outage", value: count, default: 15 * SECOND, in: SETTING },
  promptTimeoutMs: { help: "how long a prompt may take to become a turn", value: count, default: 30 * SECOND, in: SETTING },
  jobWaitMs: { help: "how long a turn waits for the agent's background jobs", value: countOrZero, default: 600 * SECOND, in: SETTING },
  resumeOnStart: { help: "loops go on by themselves after a restart", in: SETTING },
  onStop: { help: "a command to run at each pause or ending", value: command, in: SETTING },
  onWait: { help: "a command to run when a loop waits for you, or long for its provider", value: command, in: SETTING },
  notify: { help: '"desktop" or a URL, to be told when a loop stops or needs you', value: VALUES.target, repeats: true, ownOnly: true, in: SETTING },
  host: { help: "the agent that auto-loop run drives: opencode, claude, codex, pi or acp", value: VALUES.name, in: SETTING },
  keepDays: { help: "how long journals and checkpoints are kept", value: positive, default: 30, in: SETTING },
  enableLogging: { help: "write each decision to the host's log", in: SETTING },

  idleDelayMs: { help: "the wait between a turn and a nudge", value: countOrZero, default: 3 * SECOND, in: ["settings", "rule"] },
  cooldownMs: { help: "the least time between two nudges", value: countOrZero, default: 10 * SECOND, in: ["settings", "rule"] },
  defaultMaxMinutes: { help: "a rule loop's time limit, where it names none", value: VALUES.notNegative, in: SETTING },
  resumeOnMessage: { help: "your next message revives a stopped rule loop", in: ["settings", "rule"] },

  at: { help: "run every day at this time", value: VALUES.timeOfDay, flags: { at: ["schedule"] } },
  cron: { help: "run by a cron pattern", value: VALUES.cron, flags: { cron: ["schedule"] } },
  watch: { help: "run when this changes", value: path, flags: { watch: ["schedule"] } },
  file: { help: "send this file's contents", value: path, flags: { file: ["schedule"] } },
  cmd: { help: "send this command's output", value: command, flags: { cmd: ["schedule"] } },
  each: { help: "work through this list", value: path, flags: { each: ["schedule"] } },
  batch: { help: "items in a turn", value: count, flags: { batch: ["schedule"] } },
  onChange: { help: "skip a run whose contents are the same", flags: { "on-change": ["schedule"] } },
  name: { help: "what to call the loop", value: VALUES.name, flags: { name: ["schedule"] } },
  replace: { help: "take the place of a loop with the same purpose", flags: { replace: ["schedule"] } },
  steerHint: { help: "remind the agent of NEXT: and LOOP: in each scheduled prompt", in: SETTING, pi: "loop-steer-hint" },
  maxLoops: { help: "the most scheduled loops in one conversation", value: count, default: 50, in: SETTING, pi: "loop-max" },
  defaultInterval: { help: "the interval of a bare /loop", value: duration, default: 10 * MINUTE, in: SETTING, pi: "loop-default-interval" },
  expiryDays: { help: "the days that a scheduled loop lasts", value: positive, default: 7, in: SETTING, pi: "loop-expiry-days" },
  selfPacedMin: { help: "a self-paced loop's shortest delay", value: duration, default: MINUTE, in: SETTING, pi: "loop-self-min" },
  selfPacedMax: { help: "a self-paced loop's longest delay", value: duration, default: HOUR, in: SETTING, pi: "loop-self-max" },
  watchInterval: { help: "the time between two looks at a watched file", value: duration, default: SECOND, in: SETTING, pi: "loop-watch-interval" },
  watchFolderInterval: { help: "the time between two looks at a watched folder", value: duration, default: 2 * SECOND, in: SETTING, pi: "loop-watch-dir-interval" },
  contentsMaxKb: { help: "KB of a file or a command's output that go into a prompt", value: positive, default: 16, in: SETTING, pi: "loop-file-max-kb" },
  loopFileMaxKb: { help: "the most KB of loop.md", value: positive, default: 25, in: SETTING },
  cmdTimeout: { help: "how long a --cmd command may take", value: duration, default: 30 * SECOND, in: SETTING, pi: "loop-cmd-timeout" },
  maxRepeats: { help: "the most LOOP: now or LOOP: retry in a row", value: countOrZero, default: 5, in: SETTING },
  itemTries: { help: "the tries of a worklist item whose check fails", value: count, default: 3, in: SETTING },
} satisfies Record<string, Option>;

type Table = typeof OPTIONS;
export type OptionKey = keyof Table;
type Read<Row> = Row extends { value: { read(text: string): infer T } } ? NonNullable<T> : boolean;

/** Values of options, from whichever source. */
export type Options = { [Key in OptionKey]?: Table[Key] extends { repeats: true } ? string[] : Read<Table[Key]> };

/** Options with their defaults filled in. */
export type Settings = Options & {
  [Key in Exclude<OptionKey, "maxIterations"> as Table[Key] extends { default: number } ? Key : never]: number;
};

export const ROWS = Object.entries(OPTIONS) as [OptionKey, Option][];

export function keysWhere(holds: (option: Option) => unknown): OptionKey[] {
  return ROWS.flatMap(([key, option]) => (holds(option) ? [key] : []));
}

export function keysIn(source: Source): OptionKey[] {
  return keysWhere((option) => option.in?.includes(source));
}

const defaults: Options = Object.fromEntries(ROWS.map(([key, option]) => [key, option.default]));

/** Without the limit on turns: a plan has its own, and a loop may have a limit in time alone. */
export const DEFAULTS = defined({ ...defaults, maxIterations: undefined }) as Settings;

export function usualTurns({ maxIterations }: Settings): number {
  return maxIterations ?? OPTIONS.maxIterations.default;
}

export const LIMIT_OPTIONS = keysWhere(({ limit }) => limit);

const LIMIT_KEYS = ROWS.flatMap(([key, { limit }]) => (limit ? [[key, limit] as const] : []));

export function limitsOf(options: Options): Limits {
  return defined(Object.fromEntries(LIMIT_KEYS.map(([key, limit]) => [limit, options[key]])));
}

/** The options that give these limits, and lift the others. */
export function optionsOf(limits: Limits): Options {
  return Object.fromEntries(LIMIT_KEYS.map(([key, limit]) => [key, limits[limit]]));
}
