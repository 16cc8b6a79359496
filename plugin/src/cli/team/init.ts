import { existsSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { plural } from "../../basics/quantities.ts";
import { Refusal } from "../../basics/refusal.ts";
import { detectTestCommand } from "../../inputs/project-checks.ts";
import { readJsonFile } from "../../store/settings.ts";
import { fromRecords, git, toRecords } from "../../system/git.ts";
import { gitRoot, portablePath, resolveTyped } from "../../system/paths.ts";
import { VERSION } from "../version.ts";
import { apply, type Change } from "./changes.ts";
import { type Installation, prepareInstallation, type Wanted } from "./install.ts";
import { type InstallTarget, installTargetOf, settingsPathOf, type TeamHost } from "./place.ts";
import { gitSpec } from "./specs.ts";

export interface InitOptions {
  host?: TeamHost;
  from?: string;
  global?: boolean;
  skillsDir?: string;
  dryRun?: boolean;
}

function nearestExisting(path: string): string {
  return existsSync(path) || dirname(path) === path ? path : nearestExisting(dirname(path));
}

function readOptions(directory: string, place: InstallTarget, { from, skillsDir }: InitOptions): Wanted {
  if (place.host === "claude" && (from ?? skillsDir) !== undefined)
    throw new Refusal(
      `--${from === undefined ? "skills-dir" : "from"} goes with OpenCode, and not with --host claude.`,
    );
  const skillsFolder = skillsDir === undefined ? undefined : resolveTyped(directory, skillsDir);
  if (skillsDir?.trim() === "" || skillsFolder === join(place.hostFolder, "skills"))
    throw new Refusal("--skills-dir needs the folder of an agent other than OpenCode, such as .agents/skills.");
  const existing = skillsFolder && nearestExisting(skillsFolder);
  if (existing && statSync(existing).isFile())
    throw new Refusal(`--skills-dir needs a folder, and ${existing} is a file.`);
  return { skillsFolder, gitSpec: from === undefined ? undefined : gitSpec(from) };
}

/** One line for each file, and one for all that happens to the copy. */
function listChanges(place: InstallTarget, changes: Change[]): string[] {
  const inCopy = changes.filter(({ action, path }) => action !== "keep" && path.startsWith(place.copy));
  const line = (action: string, path: string, note?: string): string =>
    `  ${action.padEnd(7)}${portablePath(place.root, path)}${note ? ` (${note})` : ""}`;
  const [first] = inCopy;
  const overall = first && inCopy.every(({ action }) => action === first.action) ? first.action : "update";
  return [
    ...(first ? [line(overall, place.copy, plural(inCopy.length, "file"))] : []),
    ...changes
      .filter((change) => !inCopy.includes(change))
      .map(({ action, path }) => line(action, path, action === "keep" ? "edited; delete it to get ours" : undefined)),
  ];
}

function remarkOnChecks(place: InstallTarget, verify: string | undefined): string[] {
  const path = settingsPathOf(place);
  const saved = readJsonFile(path) as { verify?: unknown } | undefined;
  if (saved?.verify !== undefined) return [];
  if (verify && !saved) return [`A loop here is done only when "${verify}" passes.`];
  const example = JSON.stringify(verify ?? "<your test command>");
  return [`No check is required of a loop's work yet. Add "verify": ${example} to ${portablePath(place.root, path)}.`];
}

/** A file that git ignores would be missing from every clone. */
async function remarkOnGit(place: InstallTarget, changes: Change[]): Promise<string[]> {
  if (!gitRoot(place.root)) return ["This folder is not in a git repository, so nothing here is shared yet."];
  const written = changes.filter((change) => "text" in change).map(({ path }) => portablePath(place.root, path));
  const copy = portablePath(place.root, place.copy);
  // The copy has a .gitignore that takes in all its files, so only the folder itself can be lost.
  const paths = new Set(written.map((path) => (path.startsWith(copy) ? copy : path)));
  const input = toRecords([...paths].filter((path) => !path.startsWith("../")));
  // Git exits with 1 when it ignores none of them.
  const ignored = fromRecords(await git(place.root, ["check-ignore", "-z", "--stdin"], { input }).catch(() => ""));
  if (ignored.length > 0) return [`Git ignores some of this. To share it: git add --force ${ignored.join(" ")}`];
  return written.length > 0 ? ["Commit these files, and every clone has /auto-loop."] : [];
}

function headline({ changes, frozen }: Installation, place: InstallTarget, dryRun = false): string {
  if (frozen) return `The plugin in ${place.root} stays as it is, because its code was edited.`;
  if (changes.every(({ action }) => action === "keep")) return `Auto Loop ${VERSION} is up to date in ${place.root}.`;
  return `${dryRun ? "Would set" : "Set"} up Auto Loop ${VERSION} in ${place.root}:`;
}

/** Sets a repository up, or the user's own folder, and returns what to tell the user. */
export async function init(directory: string, options: InitOptions = {}): Promise<string> {
  const place = installTargetOf(directory, options.global, options.host);
  const verify = options.global ? undefined : detectTestCommand(place.root);
  const settings = options.global ? undefined : { verify };
  const installation = await prepareInstallation(place, { ...readOptions(directory, place, options), settings });
  const remarks = options.global
    ? []
    : [...remarkOnChecks(place, verify), ...(await remarkOnGit(place, installation.changes))];
  if (options.dryRun) remarks.push("This was a dry run: nothing was written.");
  else for (const change of installation.changes) apply(change);
  const summary = [headline(installation, place, options.dryRun), ...listChanges(place, installation.changes)];
  return [summary, remarks].flatMap((lines) => (lines.length > 0 ? lines.join("\n") : [])).join("\n\n");
}
