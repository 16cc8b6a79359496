import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { listFiles } from "../../system/files.ts";
import { PACKAGE_ROOT } from "../../system/package.ts";
import { portablePath } from "../../system/paths.ts";
import { bundlePlugin, CODE_FOLDER } from "./bundle.ts";
import type { Change } from "./changes.ts";
import { ConfigFile, readConfigs } from "./config.ts";
import { Manifest } from "./manifest.ts";
import { configPaths, type InstallTarget, settingsPathOf } from "./place.ts";
import { isOurs, localPath } from "./specs.ts";

export interface Wanted {
  /** From `--from`: the config names this git URL, and no copy is made. */
  gitSpec?: string;
  /** Where another agent looks for skills. */
  skillsFolder?: string;
  /** The first settings. There are none for the user's own folder, whose settings hold for every project. */
  settings?: object;
}

export interface Installation {
  changes: Change[];
  /** The copy's code was edited, so the whole copy stays: new parts would not fit the old ones. */
  frozen: boolean;
}

/** OpenCode 1 rewrites a config that names no schema. */
const SCHEMAS = { opencode: "https://opencode.ai/config.json", tui: "https://opencode.ai/tui.json" };

async function prepareCopy(place: InstallTarget, manifest: Manifest, { gitSpec }: Wanted): Promise<Installation> {
  const bundle = gitSpec ? [] : [...(await bundlePlugin(place.host))];
  const files = new Map(bundle.map(([path, text]) => [join(place.copy, path), text]));
  const ours = (await listFiles(place.copy, new Set(["node_modules"]))).filter((path) => manifest.wrote(path));
  const editedCode = ours.filter((path) => dirname(path) === join(place.copy, CODE_FOLDER) && manifest.isEdited(path));
  if (editedCode.length > 0) return { frozen: true, changes: editedCode.map((path) => ({ action: "keep", path })) };
  const written = [...files].flatMap(([path, text]) => manifest.write(path, text));
  const removed = ours.filter((path) => !files.has(path)).map((path) => manifest.remove(path));
  return { frozen: false, changes: [...written, ...removed] };
}

function prepareSkills(place: InstallTarget, manifest: Manifest, { skillsFolder }: Wanted): Change[] {
  const file = (folder: string, name: string): string => join(folder, name, "SKILL.md");
  const ours = (name: string): string => readFileSync(file(join(PACKAGE_ROOT, "skills"), name), "utf8");
  const teams = file(join(place.hostFolder, "skills"), "auto-loop");
  const changes = manifest.write(teams, ours("auto-loop"));
  if (!skillsFolder) return changes;
  // Of two skills with one name OpenCode 1 takes whichever it has read last, so both have to be the team's.
  const protocol = changes[0]?.action === "keep" ? readFileSync(teams, "utf8") : ours("auto-loop");
  return [
    ...changes,
    ...manifest.write(file(skillsFolder, "auto-loop"), protocol),
    ...manifest.write(file(skillsFolder, "loop"), ours("loop")),
  ];
}

/** The config file that names the plugin from now on. An entry that is there already keeps its place and options. */
function namePlugin(place: InstallTarget, name: keyof typeof SCHEMAS, { gitSpec }: Wanted): ConfigFile {
  const files = readConfigs(configPaths([place.root, place.hostFolder], name));
  const entry = files.flatMap(({ plugins }) => plugins).findLast((one) => one.at[0] === "plugin" && isOurs(one));
  const file =
    entry?.file ??
    files.findLast(({ data }) => data.plugin) ??
    files.at(-1) ??
    new ConfigFile(join(place.hostFolder, `${name}.json`), { $schema: SCHEMAS[name] });
  if (entry && !gitSpec && localPath(entry) === place.copy && entry.spec.startsWith(".")) return file;
  file.set(entry?.at ?? ["plugin", -1], gitSpec ?? `./${portablePath(dirname(file.path), place.copy)}`);
  return file;
}

/** Hides the `loop` skill from OpenCode, which reads other agents' skill folders too and has the real /loop. */
function denyLoopSkill(config: ConfigFile): void {
  const { permission } = config.data as { permission?: string | { skill?: string | { loop?: string } } };
  // A single word stands for a rule about everything. Of several rules, the last that fits wins.
  if (typeof permission === "string") config.set(["permission"], { "*": permission });
  const skill = typeof permission === "string" ? undefined : permission?.skill;
  if (typeof skill === "string") config.set(["permission", "skill"], { "*": skill });
  if (typeof skill === "string" || !skill?.loop) config.set(["permission", "skill", "loop"], "deny");
}

function prepareConfigs(place: InstallTarget, wanted: Wanted): Change[] {
  const [config, terminalConfig] = [namePlugin(place, "opencode", wanted), namePlugin(place, "tui", wanted)];
  if (wanted.skillsFolder) denyLoopSkill(config);
  return [...config.changes(), ...terminalConfig.changes()];
}

/** Writes nothing, so a refusal leaves every file as it was. */
export async function prepareInstallation(place: InstallTarget, wanted: Wanted): Promise<Installation> {
  const { settings } = wanted;
  const isOpenCode = place.host === "opencode";
  const manifest = new Manifest(place);
  manifest.refuseDowngrade();
  const configs = isOpenCode ? prepareConfigs(place, wanted) : [];
  const { changes, frozen } = await prepareCopy(place, manifest, wanted);
  if (isOpenCode) changes.push(...prepareSkills(place, manifest, wanted));
  const settingsPath = settingsPathOf(place);
  // Settings are the team's from the first day, so they are written once.
  if (settings && !existsSync(settingsPath))
    changes.push({ action: "create", path: settingsPath, text: `${JSON.stringify(settings, null, 2)}\n` });
  changes.push(...manifest.save(frozen), ...configs);
  return { changes, frozen };
}
