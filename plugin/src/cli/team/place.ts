import { join } from "node:path";
import { gitRoot, openCodeLayout } from "../../system/paths.ts";

/** Where the plugin is set up: in a repository, or in the user's own folder. */
export interface Place {
  root: string;
  /** OpenCode's folder there. */
  hostFolder: string;
  /** The copy of the plugin. */
  copy: string;
  manifest: string;
}

export function placeOf(directory: string, global = false): Place {
  const { userFolder, projectFolder } = openCodeLayout(directory);
  const root = global ? userFolder : (gitRoot(directory) ?? directory);
  const hostFolder = global ? root : join(root, projectFolder);
  const ours = join(hostFolder, "auto-loop");
  return { root, hostFolder, copy: join(ours, "plugin"), manifest: join(ours, "manifest.json") };
}

/** The files that OpenCode may read its `opencode` or `tui` config from in `folders`, weakest first. */
export function configPaths(folders: string[], name: "opencode" | "tui"): string[] {
  return [...new Set(folders)].flatMap((folder) => [".json", ".jsonc"].map((ending) => join(folder, name + ending)));
}
