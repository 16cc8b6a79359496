import { existsSync } from "node:fs";
import { plural } from "../../../basics/quantities.ts";
import { messageOf } from "../../../basics/refusal.ts";
import { isOlder } from "../../../basics/version.ts";
import { describeHooks } from "../../../messages/notices.ts";
import { listRules } from "../../../store/rules.ts";
import { ignoredSettings, readLayers, readSettings, type SettingsSource } from "../../../store/settings.ts";
import { VERSION } from "../../version.ts";
import { ConfigFile, type PluginEntry } from "../config.ts";
import { Manifest } from "../manifest.ts";
import { installTargetOf, type TeamHost } from "../place.ts";
import { isOurs, localPath } from "../specs.ts";
import { type Diagnosis, ok, problem, warning } from "./diagnosis.ts";

/** A broken file is a diagnosis, and the others are still read. */
export function openConfigs(paths: string[]): { configs: ConfigFile[]; broken: Diagnosis[] } {
  const configs: ConfigFile[] = [];
  const broken: Diagnosis[] = [];
  for (const path of paths.filter((one) => existsSync(one))) {
    try {
      configs.push(new ConfigFile(path));
    } catch (error) {
      broken.push(problem(messageOf(error), "Mend that file, as OpenCode has to read it."));
    }
  }
  return { configs, broken };
}

export function ourEntries(configs: ConfigFile[]): PluginEntry[] {
  return configs.flatMap(({ plugins }) => plugins).filter(isOurs);
}

function checkAge(directory: string, global: boolean, host: TeamHost): Diagnosis[] {
  const place = installTargetOf(directory, global, host);
  const init = `auto-loop init${host === "opencode" ? "" : ` --host ${host}`}${global ? " --global" : ""}`;
  try {
    const { version } = new Manifest(place);
    if (!version || !isOlder(version, VERSION) || !existsSync(place.copy)) return [];
    return [warning(`${place.copy} is Auto Loop ${version}, and this command is ${VERSION}.`, `Run "${init}".`)];
  } catch (error) {
    return [warning(messageOf(error), `Put that file back as it was: "${init}" needs it to upgrade.`)];
  }
}

export function checkAges(directory: string, host: TeamHost): Diagnosis[] {
  return [false, true].flatMap((global) => checkAge(directory, global, host));
}

export function checkCopies(directory: string, entries: PluginEntry[]): Diagnosis[] {
  const aged = checkAges(directory, "opencode");
  if (new Set(entries.map((entry) => localPath(entry) ?? entry.spec)).size < 2) return aged;
  const places = entries.map(({ spec, file }) => `${spec} in ${file.path}`).join(", and ");
  const text = `The plugin is named more than once, and only one copy runs: ${places}.`;
  return [...aged, warning(text, "Keep the copies at one release, or remove all but one.")];
}

/** For OpenCode 1 only, since OpenCode 2 finds the panel by itself. */
export function checkPanel(terminalConfigs: ConfigFile[]): Diagnosis {
  if (ourEntries(terminalConfigs).length > 0) return ok("tui.json names the panel");
  return warning(
    "No tui.json names the plugin, so OpenCode 1 shows no panel.",
    'Run "auto-loop init", or add the plugin under "plugin" in tui.json as in opencode.json.',
  );
}

function checkRules(source: SettingsSource): Diagnosis[] {
  const rules = listRules(source);
  const broken = rules.flatMap((rule) =>
    "problem" in rule ? [problem(rule.problem, `Mend or remove it. Until then, "${rule.name}" cannot start.`)] : [],
  );
  const names = rules.map(({ name }) => name).join(", ");
  return broken.length > 0 ? broken : [ok(names ? `${plural(rules.length, "rule")}: ${names}` : "No rules")];
}

export function checkSettingsAndRules(source: SettingsSource): Diagnosis[] {
  try {
    const layers = readLayers(source).filter(({ settings }) => Object.keys(settings).length > 0);
    const origins = layers.map(({ origin }) => origin).join(", ");
    const verify = layers.findLast(({ settings }) => settings.verify)?.settings.verify ?? [];
    const proof = verify.length > 0 ? `done is checked by: ${verify.join("; ")}` : 'none sets "verify"';
    return [
      ok(origins ? `Settings from ${origins} (${proof})` : "Default settings"),
      ...describeHooks(readSettings(source)).map(ok),
      ...ignoredSettings(source).map((text) => warning(text, "Move it there.")),
      ...checkRules(source),
    ];
  } catch (error) {
    // Rules may stand in the settings, so they can't be checked either.
    return [problem(messageOf(error), "Mend that setting. Until then no loop starts, and rules are not checked.")];
  }
}
