import { messageOf, Refusal } from "../../basics/refusal.ts";
import { EXIT_CODES } from "../../engine/status.ts";
import { inert } from "../../messages/report/markdown.ts";
import { goalRequest } from "../../options/commands/goal.ts";
import type { Options } from "../../options/table.ts";
import { type HostName, hostOf, LAYOUTS } from "../../system/paths.ts";
import { runEach } from "../each/index.ts";
import { type EachOptions, setUpBatch } from "../each/setup.ts";
import { exitCodeOfFailure } from "../failure.ts";
import { refuseUnwritable, writeReport } from "../report-file.ts";
import type { Server } from "../server/index.ts";
import type { Outcome, Run } from "./context.ts";
import { detach, isDetached } from "./detach.ts";
import { chooseHost, HOST_TITLES, type HostOptions, openServer } from "./host.ts";
import { Output } from "./output.ts";
import { interruptibly } from "./signals.ts";
import { jobOf, loopToResume, runSingle } from "./single.ts";
import { writeStepSummary } from "./step-summary.ts";
import { readTask } from "./task.ts";

export interface RunOptions extends HostOptions, EachOptions {
  taskFile?: string;
  rule?: string;
  tasks?: string;
  minimize?: string;
  maximize?: string;
  resume?: boolean;
  detach?: boolean;
  json?: boolean;
  report?: string;
}

type Work = (run: Run) => Promise<Outcome>;

/** Refuses all that can be refused without a server, and gives the work to do. */
async function prepare(
  words: string[],
  flags: Options,
  options: RunOptions,
): Promise<{ task: string; host: HostName; work: Work }> {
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
  const resumed = resume && each === undefined ? loopToResume(process.cwd(), task, options.host) : undefined;
  const host = chooseHost(options, resumed && hostOf(resumed.layout));
  if (each !== undefined) {
    const setup = await setUpBatch(LAYOUTS[host](process.cwd()), task, flags, { ...options, each });
    return { task, host, work: (run) => runEach(run, setup) };
  }
  const job = jobOf(process.cwd(), goalRequest(task, flags), host, resumed);
  return { task, host, work: (run) => runSingle(run, job) };
}

function perform(work: Work, host: HostName, options: RunOptions, output: Output): Promise<Outcome> {
  const { agent, model, auto = false } = options;
  return interruptibly(async (signal) => {
    let opening: Promise<Server> | undefined;
    const server = (): Promise<Server> => {
      output.progress("server", opening ? undefined : `starting ${HOST_TITLES[host]}`);
      opening ??= openServer(host, options, signal).finally(() => output.progress("server"));
      return opening;
    };
    try {
      return await work({ server, host, speaker: { agent, model }, auto, signal, output });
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

export async function runCommand(words: string[], readFlags: () => Options, options: RunOptions): Promise<void> {
  const { json = false } = options;
  const output = new Output(process.stdout, json);
  const publish = (report: string, file: string | undefined): void => {
    writeStepSummary(report);
    if (file !== undefined) writeReport(file, report);
  };
  try {
    const { task, host, work } = await prepare(words, readFlags(), options);
    if (options.detach && !isDetached) return await detach(task, output, json);
    const { exitCode, report } = await perform(work, host, options, output);
    process.exitCode = exitCode;
    publish(report, options.report);
  } catch (error) {
    output.show({ type: "error", message: messageOf(error), exitCode: exitCodeOfFailure(error) });
    // An earlier run's report must not pass for this one's, and a typo must not cost it.
    publish(
      `# Auto Loop failed\n\n${inert(messageOf(error), 4000)}`,
      error instanceof Refusal ? undefined : options.report,
    );
    // A terminal has just shown it, as JSON.
    if (!(json && process.stdout.isTTY)) throw error;
    process.exitCode = exitCodeOfFailure(error);
  }
}
