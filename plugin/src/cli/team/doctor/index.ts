import { dirname, join } from "node:path";
import { plural } from "../../../basics/quantities.ts";
import { messageOf, Refusal } from "../../../basics/refusal.ts";
import { openStore } from "../../../store/index.ts";
import { readSettings, type SettingsSource } from "../../../store/settings.ts";
import { gitRefusal, gitSaid } from "../../../system/git.ts";
import { nameOfTarget, notifyAll } from "../../../system/notify.ts";
import { LAYOUTS, type Layout, projectFolders, userFolders } from "../../../system/paths.ts";
import { findOpenCode, type ListedCommand } from "../../server/index.ts";
import type { PluginEntry } from "../config.ts";
import { configPaths, type TeamHost } from "../place.ts";
import { type ClaudeOptions, checkClaude } from "./claude.ts";
import { type Diagnosis, ok, problem, warning } from "./diagnosis.ts";
import { checkAges, checkCopies, checkPanel, checkSettingsAndRules, openConfigs, ourEntries } from "./files.ts";
import { checkForge } from "./forge.ts";
import { checkLoading, checkVersion, listCommands } from "./host.ts";
import { checkRivals } from "./rivals.ts";

export interface DoctorOptions extends ClaudeOptions {
  host?: TeamHost;
  opencode?: string;
  notify?: boolean;
}

async function tryNotify(layout: Layout): Promise<Diagnosis[]> {
  const { notify = [] } = readSettings(layout);
  const file = join(layout.userFolder, "auto-loop.json");
  if (notify.length === 0) return [problem('"notify" is not set', `Add "notify": "desktop", or a URL, to ${file}.`)];
  const failures = await notifyAll(notify, {
    title: "Auto Loop",
    text: "A trial message. This is how a loop will reach you.",
  });
  if (failures.length === 0) return [ok(`A trial message went to ${notify.map(nameOfTarget).join(", ")}`)];
  return failures.map((text) => problem(text, `Check "notify" in ${file}.`));
}

interface HostReport {
  diagnoses: Diagnosis[];
  major: 1 | 2 | undefined;
  listed: ListedCommand[];
}

async function askHost(directory: string, entries: PluginEntry[], path: string | undefined): Promise<HostReport> {
  const report: HostReport = { diagnoses: [], major: undefined, listed: [] };
  try {
    const openCode = await findOpenCode(path);
    report.major = openCode.major;
    report.diagnoses.push(checkVersion(openCode));
    report.listed = await listCommands(openCode, directory);
    report.diagnoses.push(checkLoading(report.listed, entries));
  } catch (error) {
    const cause = messageOf(error);
    report.diagnoses.push(
      report.major
        ? problem(`OpenCode does not open this folder: ${cause}`, 'Run "opencode --print-logs" here to see why.')
        : problem("Without OpenCode, the plugin cannot be tried.", cause),
    );
  }
  return report;
}

/** Takes a snapshot, as a loop would. */
async function checkWorkspace(layout: Layout): Promise<Diagnosis[]> {
  const { workspace, records } = openStore(layout);
  const refusal = await gitRefusal(layout.directory);
  const trial = await workspace
    .snapshot()
    .then(() => workspace.secure())
    .then(
      () => ok("Checkpoints work"),
      (error) =>
        warning(`Checkpoints are off: ${gitSaid(error)}`, "Until that is mended, a loop's work can't be taken back."),
    );
  return [
    trial,
    ...(refusal
      ? [warning(`Git does not open this repository: ${refusal}`, 'Run "git status" here, and do as it says.')]
      : []),
    ...records.damage().map((text) => warning(text, "Delete its folder, or use the release that wrote it.")),
  ];
}

/** What is the same on every host. */
async function checkProject(source: SettingsSource, { notify }: DoctorOptions): Promise<Diagnosis[]> {
  return [
    ...checkSettingsAndRules(source),
    // Settings that can't be read are a diagnosis already.
    ...(notify ? await tryNotify(source).catch(() => []) : []),
    ...(await checkWorkspace(source)),
    ...(await checkForge(source.directory)),
  ];
}

async function diagnoseOpenCode(directory: string, options: DoctorOptions): Promise<Diagnosis[]> {
  const layout = LAYOUTS.opencode(directory);
  const hostFolders = projectFolders(layout).toReversed();
  const ownFolders = userFolders(layout).toReversed();
  const configFolders = [...ownFolders, ...hostFolders.map((folder) => dirname(folder)), ...hostFolders];
  const { configs, broken } = openConfigs(configPaths(configFolders, "opencode"));
  const entries = ourEntries(configs);
  const { diagnoses, major, listed } = await askHost(directory, entries, options.opencode);
  const terminal = major === 1 && entries.length > 0 ? openConfigs(configPaths(configFolders, "tui")) : undefined;
  return [
    ...broken,
    ...diagnoses,
    ...checkCopies(directory, entries),
    ...(terminal ? [...terminal.broken, checkPanel(terminal.configs)] : []),
    ...(await checkProject({ ...layout, options: entries[0]?.options }, options)),
    ...checkRivals({ folders: [...ownFolders, ...hostFolders], configs, major, listed }),
  ];
}

export async function diagnose(directory: string, options: DoctorOptions = {}): Promise<Diagnosis[]> {
  const isClaude = options.host === "claude" || (options.claude ?? options.pluginDir) !== undefined;
  if (!isClaude) return diagnoseOpenCode(directory, options);
  if (options.host === "opencode" || options.opencode !== undefined)
    throw new Refusal("These flags name both OpenCode and Claude Code. Check one at a time.");
  return [
    ...(await checkClaude(directory, options)),
    ...checkAges(directory, "claude"),
    ...(await checkProject(LAYOUTS.claude(directory), options)),
  ];
}

export function describeDiagnoses(diagnoses: Diagnosis[]): string {
  const lines = diagnoses.flatMap((diagnosis) => [
    diagnosis.level.padEnd(9) + diagnosis.text,
    ...("fix" in diagnosis ? [`${" ".repeat(9)}Fix: ${diagnosis.fix}`] : []),
  ]);
  const counts = ["problem", "warning"].flatMap((level) => {
    const { length } = diagnoses.filter((diagnosis) => diagnosis.level === level);
    return length > 0 ? [plural(length, level)] : [];
  });
  return `${lines.join("\n")}\n\n${counts.join(", ") || "All is well"}.`;
}
