import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { commands } from "../../../runtime/catalog.ts";
import { namesIn } from "../../../system/paths.ts";
import type { ListedCommand } from "../../server/index.ts";
import type { ConfigFile } from "../config.ts";
import { isOurs, localPath } from "../specs.ts";
import { type Diagnosis, ok, problem, warning } from "./diagnosis.ts";
import { isOurCommand } from "./host.ts";

export interface Surroundings {
  /** OpenCode's folders, the user's and the project's. */
  folders: string[];
  configs: ConfigFile[];
  /** Unknown when there is no host to ask. */
  major: 1 | 2 | undefined;
  listed: ListedCommand[];
}

const LOOP_PLUGIN = /loop(?!back)|ralph/i;

function definitionsOf(name: string, { folders, configs }: Surroundings): string[] {
  const keys = ["command", "commands"];
  const files = folders.flatMap((folder) => keys.map((key) => join(folder, key, `${name}.md`)));
  const entries = configs.flatMap(({ data, path }) =>
    keys.filter((key) => Object.hasOwn(data[key] ?? {}, name)).map((key) => `"${key}.${name}" in ${path}`),
  );
  return [...files.filter((file) => existsSync(file)), ...entries];
}

function shadowsOf(name: string, surroundings: Surroundings): Diagnosis[] {
  const { major, listed } = surroundings;
  const definitions = definitionsOf(name, surroundings);
  const fix = "Delete it, or give it another name.";
  if (definitions.length > 0)
    return definitions.map((where) =>
      major === 1
        ? warning(`${where} is hidden by our /${name}, and on OpenCode 2 it replaces ours.`, fix)
        : problem(`${where} replaces our /${name}.`, fix),
    );
  const taken = listed.some(isOurCommand) && listed.find((one) => one.name === name && !isOurCommand(one));
  if (!taken) return [];
  return [
    warning(
      `/${name} is not this release's: it says "${taken.description ?? ""}".`,
      'Remove the plugin that adds it. If that is an older Auto Loop, run "auto-loop init".',
    ),
  ];
}

function otherPlugins({ folders, configs }: Surroundings): Diagnosis[] {
  const named = configs
    .flatMap(({ plugins }) => plugins)
    .filter((entry) => !isOurs(entry) && !entry.spec.startsWith("-"))
    .filter((entry) => LOOP_PLUGIN.test(localPath(entry) ? entry.spec.split(/[\\/]/).slice(-2).join() : entry.spec))
    .map(({ spec, file }) => `"${spec}" in ${file.path}`);
  const dropped = folders
    .flatMap((folder) => [join(folder, "plugin"), join(folder, "plugins")])
    .flatMap((folder) => namesIn(folder).map((name) => join(folder, name)))
    .filter((path) => LOOP_PLUGIN.test(basename(path)));
  return [...named, ...dropped].map((where) =>
    warning(
      `${where} looks like another loop plugin. It may take our commands, or prompt the same conversation.`,
      "Remove it.",
    ),
  );
}

/** Whatever may answer in our place. */
export function checkRivals(surroundings: Surroundings): Diagnosis[] {
  const found = [...commands().flatMap(({ name }) => shadowsOf(name, surroundings)), ...otherPlugins(surroundings)];
  return found.length > 0 ? found : [ok("No command or other loop plugin shadows ours")];
}
