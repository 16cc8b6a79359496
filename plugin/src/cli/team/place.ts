import { existsSync } from "node:fs";
import { join } from "node:path";
import { gitRoot, LAYOUTS, settingsFolders } from "../../system/paths.ts";

export type TeamHost = "opencode" | "claude";

/** Where the plugin is set up: in a repository, or in the user's own folder. */
export interface InstallTarget {
  host: TeamHost;
  root: string;
  /** The host's folder there. */
  hostFolder: string;
  /** The copy of the plugin. */
  copy: string;
  manifest: string;
}

export function installTargetOf(directory: string, global = false, host: TeamHost = "opencode"): InstallTarget {
  const { userFolder, projectFolder } = LAYOUTS[host](directory);
  const root = global ? userFolder : (gitRoot(directory) ?? directory);
  const hostFolder = global ? root : join(root, projectFolder);
  const ours = join(hostFolder, "auto-loop");
  // Claude Code loads a plugin that it finds among the skills. A marketplace's name would be shared by all of a user's
  // repositories, and so would its release.
  const copy = host === "claude" ? join(hostFolder, "skills", "auto-loop-plugin") : join(ours, "plugin");
  return { host, root, hostFolder, copy, manifest: join(ours, "manifest.json") };
}

/** A repository's settings file. One that another host's set-up has left serves this host too. */
export function settingsPathOf({ host, root, hostFolder }: InstallTarget): string {
  const paths = settingsFolders(LAYOUTS[host](root)).map((folder) => join(folder, "auto-loop.json"));
  return paths.find((path) => existsSync(path)) ?? join(hostFolder, "auto-loop.json");
}

/** The files that OpenCode may read its `opencode` or `tui` config from in `folders`, weakest first. */
export function configPaths(folders: string[], name: "opencode" | "tui"): string[] {
  return [...new Set(folders)].flatMap((folder) => [".json", ".jsonc"].map((ending) => join(folder, name + ending)));
}
