import { existsSync } from "node:fs";
import { MINUTE } from "../../../basics/quantities.ts";
import { isOlder } from "../../../basics/version.ts";
import { commands } from "../../../runtime/catalog.ts";
import { type ListedCommand, type OpenCode, startServer } from "../../server/index.ts";
import { unlessOverdue } from "../../waiting.ts";
import type { PluginEntry } from "../config.ts";
import { localPath } from "../specs.ts";
import { type Diagnosis, ok, problem, warning } from "./diagnosis.ts";

const TESTED = { 1: "1.19.5", 2: "2.2.5" };
const LOAD_TIMEOUT_MS = 2 * MINUTE;

export function checkVersion({ binary, version, major }: OpenCode): Diagnosis {
  if (!isOlder(version, TESTED[major])) return ok(`OpenCode ${version} (${binary})`);
  const fix = 'Run "opencode upgrade".';
  return major === 2 && isOlder(version, "2.2")
    ? problem(`OpenCode ${version} does not tell a plugin that a turn is over.`, fix)
    : warning(`OpenCode ${version} is older than ${TESTED[major]}, which Auto Loop is tested with.`, fix);
}

/** The slash commands that the user gets here, from a server that has only their own config. */
export async function listCommands(openCode: OpenCode, directory: string): Promise<ListedCommand[]> {
  const server = await startServer({ openCode, directory, loadPlugin: false });
  const overdue = (): string => "its plugins were still loading after two minutes";
  return unlessOverdue(LOAD_TIMEOUT_MS, server.commands(directory), overdue).finally(server.close);
}

/** Anybody's command file can have one of our names, so it takes our description to show that our code ran. */
export function isOurCommand({ name, description }: ListedCommand): boolean {
  return commands().some((page) => page.name === name && page.description === description);
}

export function checkLoading(listed: ListedCommand[], [entry]: PluginEntry[]): Diagnosis {
  if (listed.some(isOurCommand)) return ok(`The plugin loads${entry ? ` (${entry.spec})` : ""}`);
  if (!entry)
    return problem(
      "No OpenCode config names the plugin.",
      'Run "auto-loop init" for this repository, or "auto-loop init --global" for all your projects.',
    );
  const path = localPath(entry);
  const named = `${entry.file.path} names ${entry.spec}`;
  if (path && !existsSync(path)) return problem(`${named}, which is not there.`, 'Run "auto-loop init".');
  const first = path ? 'Run "auto-loop init" to put back missing files' : "See that git can clone that URL";
  return problem(`${named}, but it does not load.`, `${first}. "opencode --print-logs" shows OpenCode's reason.`);
}
