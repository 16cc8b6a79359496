import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { PACKAGE_ROOT } from "../../system/package.ts";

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

/** The environment in which the runners among `commands` tell of each test, in `folder` or on their output. */
export function switchesFor(commands: string[], folder: string): NodeJS.ProcessEnv {
  if (commands.some((command) => SELECTIVE.test(command))) return {};
  const env: NodeJS.ProcessEnv = {};
  const runsOf = (runner: RegExp): string[] => commands.filter((command) => runner.test(command));
  const add = (name: string, ...words: string[]): void => {
    env[name] = [env[name] ?? process.env[name] ?? [], words].flat().join(" ");
  };
  if (runsOf(/\b(vitest|jest|_?mocha|react-scripts)\b/).length > 0) {
    env.AUTO_LOOP_REPORTS = folder;
    add("NODE_OPTIONS", "--require", JSON.stringify(probe("preload.cjs")));
  }
  const node = runsOf(/\b(node|tsx) (.* )?--test( |$)/);
  if (node.length > 0) {
    env.AUTO_LOOP_NODE_REPORTS = folder;
    const isRead = commands.some((command) => / (\||[1&]?>+)( |$)/.test(command));
    add("NODE_OPTIONS", ...nodeSwitches(node, isRead));
  }
  // A second run would write over the report of the first.
  if (runsOf(/^(?!.*\binstall\b).*\bpy\.?test( |$)/).length === 1) {
    const report = `--junitxml=${join(folder, "pytest.xml")}`;
    add("PYTEST_ADDOPTS", JSON.stringify(report), "-o junit_family=xunit1 --continue-on-collection-errors");
  }
  // Not -json, under which `go vet` passes whatever it finds.
  if (runsOf(/\bgo test\b/).length > 0) add("GOFLAGS", "-v");
  return env;
}

/** Cargo stops at the first target that fails, so an old failure would hide new ones. No variable turns that off. */
export function inFull(command: string): string {
  return command.replace(/(^|&& |; )cargo (\+\S+ )?test(?= |;|$)(?![^&;]*--no-fail-fast)/g, "$& --no-fail-fast");
}

/** Whether a runner stopped at one of our switches, so that the check has to run without them. */
export function choked(output: string): boolean {
  return /unrecognized arguments: .*--junitxml|ERR_INVALID_ARG_VALUE.*--test-reporter|not allowed in NODE_OPTIONS|Cannot find module .*probes[\\/]+(preload|node-\w+)\.[cm]js/.test(
    output,
  );
}
