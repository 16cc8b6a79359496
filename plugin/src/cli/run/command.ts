import { json as readJson } from "node:stream/consumers";
import { defined, pick } from "../../basics/collections.ts";
import { messageOf, Refusal } from "../../basics/refusal.ts";
import { FIRST_MODEL } from "../../engine/models.ts";
import { EXIT_CODES } from "../../engine/status.ts";
import { takeTokens, tokensTaken } from "../../forges/tokens.ts";
import { inert } from "../../messages/report/markdown.ts";
import { goalRequest, namesTask } from "../../options/commands/goal.ts";
import { otherModelsOf } from "../../options/models.ts";
import type { Options } from "../../options/table.ts";
import { wantsWorktree, withImplied } from "../../options/terms.ts";
import { whyNotInRun } from "../../runtime/commands/models.ts";
import { refuseToDraft } from "../../runtime/commands/preparation.ts";
import type { Handover } from "../../runtime/worktrees/command-line.ts";
import { readSettings } from "../../store/settings.ts";
import { type HostName, hostOf, LAYOUTS, resolveTyped } from "../../system/paths.ts";
import { runEach } from "../each/index.ts";
import { type EachOptions, setUpBatch } from "../each/setup.ts";
import { exitCodeOfFailure } from "../failure.ts";
import type { Found } from "../loops/find.ts";
import { refuseUnwritable, writeReport } from "../report-file.ts";
import { drawUp } from "../worktree/blueprint.ts";
import { reopen } from "../worktree/holding.ts";
import { resumeInWorktree, startInWorktree } from "../worktree/run.ts";
import { confirm, takePipedAnswer } from "./answer.ts";
import type { Outcome, RunContext } from "./context.ts";
import { detach, isDetached } from "./detach.ts";
import { chooseHost, type HostOptions } from "./host.ts";
import { Hosts } from "./hosts.ts";
import { Output } from "./output.ts";
import { interruptibly } from "./signals.ts";
import { jobOf, loopToResume, runSingle } from "./single.ts";
import { writeStepSummary } from "./step-summary.ts";
import { readTask } from "./task.ts";

export interface RunOptions extends HostOptions, EachOptions {
  taskFile?: string;
  handover?: boolean;
  /** It is `auto-loop ship`. */
  writesPlan?: boolean;
  detach?: boolean;
  json?: boolean;
  report?: string;
}

type Performer = (run: RunContext) => Promise<Outcome>;

/** What is asked for, on the command line or by a conversation. */
interface Order {
  /** The task, or for a resume the loop's id. */
  text: string;
  flags: Options;
  options: RunOptions;
  sessionId?: string;
  isAnswer?: boolean;
  /** For the start notice. */
  remarks?: string[];
}

async function readOrder(words: string[], flags: Options, options: RunOptions): Promise<Order> {
  if (options.handover || isDetached) {
    const handover = (await readJson(process.stdin)) as Handover;
    return { ...handover, options: { ...options, ...handover.options } };
  }
  const { each, taskFile, attach, opencode, report } = options;
  if (options.shard !== undefined && each === undefined) throw new Refusal("--shard goes with --each.");
  if (each !== undefined && flags.tasks !== undefined) throw new Refusal("Give --each or --tasks, not both.");
  if (each !== undefined && (flags.pr || flags.issue))
    throw new Refusal(`--${flags.pr ? "pr" : "issue"} is for one loop, so it does not go with --each.`);
  if (each === "") throw new Refusal("--each needs a file that lists the items.");
  if (attach !== undefined && opencode !== undefined) throw new Refusal("Give --attach or --opencode, not both.");
  if (report !== undefined) refuseUnwritable("--report", report);
  const optional = Boolean(each ?? flags.resume) || namesTask(flags);
  const command = options.writesPlan ? "ship" : flags.out ? "plan" : "run";
  return { text: await readTask({ words, file: taskFile, optional, command }), flags, options };
}

/** Reads the order's issue, unless the process that has passed it on did. */
async function withIssue(order: Order): Promise<Order> {
  if (!order.flags.issue || "readIssue" in order.flags) return order;
  const request = goalRequest(order.text, order.flags);
  if (request.type !== "start") return order;
  const { takeUpIssue } = await import("../../inputs/issue.ts");
  const asking = { tokens: takeTokens(), confirm: process.stdin.isTTY && process.stderr.isTTY ? confirm : undefined };
  const { flags, remarks } = await takeUpIssue(process.cwd(), { ...request, remarks: [] }, asking);
  return { ...order, flags, remarks };
}

function resumedBy({ text, flags, options }: Order): Found | undefined {
  return flags.resume && options.each === undefined ? loopToResume(process.cwd(), text, options.host) : undefined;
}

/** A resume goes on with the model and the agent of the run before. Permissions are never carried over. */
function withEarlierModel(order: Order, resumed: Found | undefined): Order {
  const { options } = order;
  const earlier = resumed?.store.records.load(resumed.loop.id)?.run;
  if (!earlier || (options.host ?? earlier.host) !== earlier.host) return order;
  const kept = pick(earlier, options.model === undefined ? ["agent", "model", "variant"] : ["agent"]);
  return { ...order, options: { ...kept, ...defined(options) } };
}

/** Refuses all that can be refused without a server, and gives the work to do. */
async function prepare(
  { text, flags, options, remarks = [] }: Order,
  resumed: Found | undefined,
  output: Output,
): Promise<{ host: HostName; work: Performer }> {
  const { each } = options;
  const host = chooseHost(options, resumed && hostOf(resumed.layout));
  const layout = LAYOUTS[host](process.cwd());
  const ready = (work: Performer): { host: HostName; work: Performer } => {
    const others = resumed?.loop.definition.options ?? readSettings(layout);
    return {
      host,
      work: withModelsChecked(work, { ...others, ...resumed?.loop.definition.options.namedModels, ...flags }),
    };
  };
  if (each !== undefined) {
    const setup = await setUpBatch(layout, text, flags, { ...options, each });
    for (const remark of setup.remarks) output.event({ type: "notice", text: remark });
    return ready((run) => runEach(run, setup));
  }
  const request = goalRequest(text, flags);
  // The forge's tokens leave the environment before any child process can inherit them.
  if (flags.pr || (resumed?.loop.definition.options ?? flags).issue) takeTokens();
  if (request.type === "start") request.remarks.push(...remarks);
  refuseToDraft(layout.directory, flags);
  if (request.type === "start" && wantsWorktree(flags, readSettings(layout))) {
    const blueprint = await drawUp(layout, request, options.writesPlan);
    return ready((run) => startInWorktree(run, blueprint));
  }
  const job = jobOf(process.cwd(), request, host, resumed);
  if (resumed && !isDetached && !options.handover) await takePipedAnswer(resumed, output);
  if (!resumed?.worktree) return ready((run) => runSingle(run, job));
  const { loop, worktree } = resumed;
  await reopen(worktree, loop);
  const { root, target } = worktree.origin;
  const destination = target && (await (await import("../pull/destination.ts")).reachAgain(root, target));
  return ready((run) => resumeInWorktree(run, worktree, { type: "resume", id: loop.id, flags }, destination));
}

/** Tries each model that may have to take over, before the work. The loop itself refuses one that is not allowed. */
function withModelsChecked(work: Performer, options: Options): Performer {
  return async (run) => {
    const needsReview = withImplied(options).review === true;
    const named = otherModelsOf(options).filter((model) => !whyNotInRun(run.origin.run, model));
    await Promise.all(named.map((model) => run.hosts.check(model, process.cwd(), needsReview)));
    return work(run);
  };
}

function perform(work: Performer, host: HostName, order: Order, output: Output): Promise<Outcome> {
  const { options, sessionId, isAnswer } = order;
  const { agent, model, variant, hostCommand, opencode, attach, auto = false } = options;
  const path = opencode && /[\\/]/.test(opencode) ? resolveTyped(process.cwd(), opencode) : opencode;
  const run = { host, hostCommand, opencode: path, attach, agent, model, variant, auto };
  return interruptibly(async (stopping) => {
    const { signal } = stopping;
    const interrupt = (): void => stopping.abort();
    const hosts = new Hosts({ ...options, host }, signal, output);
    try {
      return await work({
        server: () => hosts.serverOf(FIRST_MODEL),
        hosts,
        host,
        speaker: { agent, model, variant },
        auto,
        signal,
        interrupt,
        startedIn: sessionId,
        origin: { run, isAnswer },
        output,
      });
    } catch (error) {
      if (!signal.aborted) throw error;
      const exitCode = EXIT_CODES.paused;
      const message = `Interrupted. ${messageOf(error) === messageOf(signal.reason) ? "Nothing was started." : messageOf(error)}`;
      output.show({ type: "error", message, exitCode }, message);
      return { exitCode, report: inert(message) };
    } finally {
      await hosts.close();
    }
  });
}

export async function runCommand(words: string[], readFlags: () => Options, options: RunOptions): Promise<void> {
  const { json = false } = options;
  const output = new Output(process.stdout, json);
  const publish = (report: string, file: string | undefined): void => {
    writeStepSummary(report);
    if (file !== undefined) writeReport(file, report);
  };
  try {
    const given = await withIssue(await readOrder(words, readFlags(), options));
    const resumed = resumedBy(given);
    const order = withEarlierModel(given, resumed);
    const { host, work } = await prepare(order, resumed, output);
    if (options.detach && !isDetached) return await detach(JSON.stringify(order), tokensTaken(), output, json);
    const { exitCode, report } = await perform(work, host, order, output);
    process.exitCode = exitCode;
    publish(report, options.report);
  } catch (error) {
    output.show({ type: "error", message: messageOf(error), exitCode: exitCodeOfFailure(error) });
    // An earlier run's report must not pass for this one's, and a typo must not cost it.
    publish(
      `# Auto Loop failed\n\n${inert(messageOf(error), 4000)}`,
      error instanceof Refusal ? undefined : options.report,
    );
    // `main` prints what is thrown, which would repeat the error on a terminal that has shown it as JSON.
    if (!(json && process.stdout.isTTY)) throw error;
    process.exitCode = exitCodeOfFailure(error);
  }
}
