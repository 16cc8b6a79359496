import { messageOf, Refusal } from "../../basics/refusal.ts";
import { EXIT_CODES } from "../../engine/status.ts";
import { inert } from "../../messages/report/markdown.ts";
import { runEach } from "../each/index.ts";
import { type EachOptions, setUpBatch } from "../each/setup.ts";
import { exitCodeOfFailure } from "../failure.ts";
import { refuseUnwritable, writeReport } from "../report-file.ts";
import { attachServer, findOpenCode, type Server, type Speaker, startServer } from "../server/index.ts";
import { goalArguments, type TypedFlag } from "./arguments.ts";
import type { Outcome, Run } from "./context.ts";
import { detach, isDetached } from "./detach.ts";
import { Output } from "./output.ts";
import { interruptibly } from "./signals.ts";
import { jobOf, runSingle } from "./single.ts";
import { writeStepSummary } from "./step-summary.ts";
import { readTask } from "./task.ts";

export interface RunOptions extends Speaker, EachOptions {
  taskFile?: string;
  rule?: string;
  tasks?: string;
  minimize?: string;
  maximize?: string;
  resume?: boolean;
  auto?: boolean;
  opencode?: string;
  attach?: string;
  detach?: boolean;
  json?: boolean;
  report?: string;
}

type Work = (run: Run) => Promise<Outcome>;

/** Refuses all that can be refused without a server, and gives the work to do. */
async function prepare(
  words: string[],
  flags: TypedFlag[],
  options: RunOptions,
): Promise<{ task: string; work: Work }> {
  const { each, rule, resume, taskFile, attach, opencode, report } = options;
  const stray = (["parallel", "setup", "shard"] as const).find((name) => options[name] !== undefined);
  if (stray && each === undefined) throw new Refusal(`--${stray} goes with --each.`);
  if (each !== undefined && options.tasks !== undefined) throw new Refusal("Give --each or --tasks, not both.");
  if (each === "") throw new Refusal("--each needs a file that lists the items.");
  if (attach !== undefined && opencode !== undefined) throw new Refusal("Give --attach or --opencode, not both.");
  if (report !== undefined) refuseUnwritable("--report", report);
  const task = await readTask({
    words,
    file: taskFile,
    optional: Boolean(each ?? rule ?? resume ?? options.tasks ?? options.minimize ?? options.maximize),
  });
  if (each !== undefined) {
    const setup = await setUpBatch(process.cwd(), task, flags, { ...options, each });
    return { task, work: (run) => runEach(run, setup) };
  }
  const job = jobOf(process.cwd(), goalArguments(flags, task));
  return { task, work: (run) => runSingle(run, job) };
}

async function openServer({ attach, opencode }: RunOptions, signal: AbortSignal): Promise<Server> {
  if (attach !== undefined) return attachServer(attach, signal);
  const openCode = await findOpenCode(opencode, signal);
  return startServer({ openCode, directory: process.cwd(), loadPlugin: true, signal });
}

function perform(work: Work, options: RunOptions, output: Output): Promise<Outcome> {
  const { agent, model, auto = false } = options;
  return interruptibly(async (signal) => {
    let opening: Promise<Server> | undefined;
    const server = (): Promise<Server> => {
      output.progress("server", opening ? undefined : "starting OpenCode");
      opening ??= openServer(options, signal).finally(() => output.progress("server"));
      return opening;
    };
    try {
      return await work({ server, speaker: { agent, model }, auto, signal, output });
    } catch (error) {
      if (!signal.aborted) throw error;
      const exitCode = EXIT_CODES.paused;
      const message = `Interrupted. ${messageOf(error) === messageOf(signal.reason) ? "Nothing was started." : messageOf(error)}`;
      output.show({ type: "error", message, exitCode }, message);
      return { exitCode, report: inert(message) };
    } finally {
      await (await opening?.catch(() => undefined))?.close();
    }
  });
}

export async function runCommand(words: string[], flags: TypedFlag[], options: RunOptions): Promise<void> {
  const output = new Output(process.stdout, options.json ?? false);
  const publish = (report: string, file: string | undefined): void => {
    writeStepSummary(report);
    if (file !== undefined) writeReport(file, report);
  };
  try {
    const { task, work } = await prepare(words, flags, options);
    if (options.detach && !isDetached) return await detach(task, output);
    const { exitCode, report } = await perform(work, options, output);
    process.exitCode = exitCode;
    publish(report, options.report);
  } catch (error) {
    output.show({ type: "error", message: messageOf(error), exitCode: exitCodeOfFailure(error) });
    // An earlier run's report must not pass for this one's, and a typo must not cost it.
    publish(
      `# Auto Loop failed\n\n${inert(messageOf(error), 4000)}`,
      error instanceof Refusal ? undefined : options.report,
    );
    throw error;
  }
}
