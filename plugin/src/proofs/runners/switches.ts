import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { PACKAGE_ROOT } from "../../system/package.ts";
import { nodeShim, SHIMS, writeShim } from "./shims.ts";

const probe = (name: string): string => join(PACKAGE_ROOT, "templates", "probes", name);

/** These run only some of the tests, so that two runs can't be compared. */
const SELECTIVE = /(^| )(turbo|nx|lerna|bazel|--(onlyChanged|changed\w*|lf|last-failed|testmon))( |=|$)/;

function nodeSwitches(runs: string[], isRead: boolean): string[] {
  const count = (option: RegExp): number => runs.join(" ").match(option)?.length ?? 0;
  const ours = [`--test-reporter=${pathToFileURL(probe("node-reporter.mjs"))}`, "--test-reporter-destination=stderr"];
  // Node wants a destination for each reporter once there are two, and pairs them in order.
  if (count(/--test-reporter-destination/g) > 0) return ours;
  const shown = isRead ? pathToFileURL(probe("node-default.mjs")) : "spec";
  const theirs = count(/--test-reporter\b/g) > 0 ? [] : [`--test-reporter=${shown}`];
  return [...ours, ...theirs, "--test-reporter-destination=stdout"];
}

/**
 * What to add to the environment `given`, so that the runners among `commands` run every test and tell of each, in
 * `folder` or on their output.
 */
export function switchesFor(commands: string[], folder: string, given: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  if (commands.some((command) => SELECTIVE.test(command))) return {};
  const env: NodeJS.ProcessEnv = {};
  const runsOf = (runner: RegExp): string[] => commands.filter((command) => runner.test(command));
  const add = (name: string, ...words: string[]): void => {
    env[name] = [given[name] ?? [], words].flat().join(" ");
  };
  const shim = (program: string, script: string): void => {
    writeShim(join(folder, "bin"), program, script);
    env.PATH = join(folder, "bin") + delimiter + (given.PATH ?? given.Path);
  };
  const forNode: string[] = [];
  if (runsOf(/\b(vitest|jest|_?mocha|react-scripts)\b/).length > 0) {
    env.AUTO_LOOP_REPORTS = folder;
    forNode.push("--require", JSON.stringify(probe("preload.cjs")));
  }
  const node = runsOf(/\b(node|tsx) (.* )?--test( |$)/);
  if (node.length > 0) {
    env.AUTO_LOOP_NODE_REPORTS = folder;
    forNode.push(...nodeSwitches(node, runsOf(/ (\||[1&]?>+)( |$)/).length > 0));
  }
  if (forNode.length > 0) add("NODE_OPTIONS", ...forNode);
  if (forNode.length > 0 && runsOf(/\bNODE_OPTIONS\b/).length > 0) shim("node", nodeShim(forNode.join(" ")));
  // A second run would write over the report of the first.
  if (runsOf(/^(?!.*\binstall\b).*\bpy\.?test( |$)/).length === 1) {
    const report = JSON.stringify(`--junitxml=${join(folder, "pytest.xml")}`);
    add("PYTEST_ADDOPTS", report, "-o junit_family=xunit1 --continue-on-collection-errors --maxfail=0");
  }
  for (const [program, script] of Object.entries(SHIMS))
    if (runsOf(new RegExp(`(^| )${program} `)).length > 0) shim(program, script);
  if (runsOf(/\bnextest\b/).length > 0) env.NEXTEST_STATUS_LEVEL = "skip";
  return env;
}

/** An old failure would hide new ones behind pytest's -x, which wins over any variable. */
export function inFull(command: string): string {
  return command.replace(
    /(?<=\bpy\.?test(?: [^\s&;|'"]+)*) (-[qvs]*x[qvs]*|--exitfirst|--maxfail[= ]\d+)(?=[ ;]|$)/g,
    "$& --maxfail=0",
  );
}

/** Whether the runner gave up at a failure all the same, as when a Makefile gives it -x. */
export function stoppedEarly(output: string): boolean {
  return /^!+ (xdist\S+ )?stopping after \d+ failures? !+|^warning: \S+ tests? w\w+ not run due to/m.test(output);
}

/** What runners say when they can't take one of our switches. */
const REFUSALS = [
  /unrecognized arguments: .*--junitxml/,
  /ERR_INVALID_ARG_VALUE.*--test-reporter|not allowed in NODE_OPTIONS/,
  /Cannot find module .*probes[\\/]+(preload|node-\w+)\.[cm]js|probes[\\/]+vitest-reporter\.mjs/,
  /^error: the argument .*'--no-fail-fast'/m,
];

/** Whether a runner stopped at one of our switches, so that the check has to run without them. */
export function rejectedOurSwitches(output: string): boolean {
  return REFUSALS.some((refusal) => refusal.test(output));
}
