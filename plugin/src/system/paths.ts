import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, relative, resolve, sep } from "node:path";

/** Where a host keeps its files. */
export interface Layout {
  /** The folder that the host was opened in. */
  directory: string;
  /** The name of the host's folder inside a project, such as `.opencode`. */
  projectFolder: string;
  /** The user's own folder for this host, such as `~/.config/opencode`. */
  userFolder: string;
}

const usualOpenCodeFolder = (): string => join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "opencode");

/** `variable` is the host's own, which moves the user's folder. */
const layoutIn =
  (projectFolder: string, variable: string, usual = (): string => join(homedir(), projectFolder)) =>
  (directory: string): Layout => ({ directory, projectFolder, userFolder: process.env[variable] || usual() });

export const LAYOUTS = {
  opencode: layoutIn(".opencode", "OPENCODE_CONFIG_DIR", usualOpenCodeFolder),
  pi: layoutIn(".pi", "PI_CODING_AGENT_DIR"),
  claude: layoutIn(".claude", "CLAUDE_CONFIG_DIR"),
  codex: layoutIn(".codex", "CODEX_HOME"),
  acp: layoutIn(".acp", "OPENCODE_CONFIG_DIR", usualOpenCodeFolder),
};
export type HostName = keyof typeof LAYOUTS;

/** Names the host that a loop began on, to a plugin that `auto-loop run` has started to take that loop over. */
export const FIRST_HOST = "AUTO_LOOP_FIRST_HOST";

/** Where a host's plugin keeps its loops. */
export function layoutOfPlugin(host: HostName, directory: string): Layout {
  return (LAYOUTS[process.env[FIRST_HOST] as HostName] ?? LAYOUTS[host])(directory);
}

/** A pattern for the name of any host's folder in a project. */
export const HOST_FOLDER = `\\.(${Object.keys(LAYOUTS).join("|")})`;

export function hostOf({ projectFolder }: Layout): HostName {
  return projectFolder.slice(1) as HostName;
}

/** Where a project's settings and rules are, strongest first. Those in `.opencode` serve a team on several hosts. */
export function settingsFolders(layout: Layout): string[] {
  return [...new Set([layout, LAYOUTS.opencode(layout.directory)].flatMap(projectFolders))];
}

/** The same for the user's own. A folder that a variable names comes on top of the usual one. */
export function userFolders({ userFolder, projectFolder }: Layout): string[] {
  const isOpenCode = projectFolder === ".opencode";
  const others = isOpenCode ? [] : [join(homedir(), projectFolder), LAYOUTS.opencode("").userFolder];
  return [...new Set([userFolder, ...others, ...(process.env.OPENCODE_CONFIG_DIR ? [usualOpenCodeFolder()] : [])])];
}

/** A path as the user typed it, which may start with `~` or with the `@` of a file mention. */
export function resolveTyped(directory: string, typed: string): string {
  const literal = resolve(directory, typed);
  return existsSync(literal)
    ? literal
    : resolve(
        directory,
        typed.replace(/^@/, "").replace(/^~(?=$|[\\/])/, () => homedir()),
      );
}

/** A relative path with forward slashes, as git writes it on every platform. */
export function portablePath(from: string, to: string): string {
  return relative(from, to).replaceAll(sep, "/");
}

export function isWithin(folder: string, path: string): boolean {
  return join(path, sep).startsWith(join(folder, sep));
}

export function holdsHome(folder: string): boolean {
  const home = homedir();
  return isWithin(folder, home) || isWithin(folder, realPathOf(home));
}

/** An empty `.git`, which Codex's sandbox can leave behind, does not count. */
export function isRepository(folder: string): boolean {
  const git = join(folder, ".git");
  return existsSync(join(git, "HEAD")) || (existsSync(git) && statSync(git).isFile());
}

/** A repository of dotfiles in the home folder is no project's root. */
export function gitRoot(directory: string): string | undefined {
  if (holdsHome(directory)) return undefined;
  if (isRepository(directory)) return directory;
  return dirname(directory) === directory ? undefined : gitRoot(dirname(directory));
}

/** The host's folders in the project, from the one that it was opened in up to the repository's root. */
export function projectFolders({ directory, projectFolder }: Layout): string[] {
  const root = gitRoot(directory) ?? directory;
  const folders = [join(directory, projectFolder)];
  for (let folder = directory; folder !== root; folder = dirname(folder))
    folders.push(join(dirname(folder), projectFolder));
  return folders;
}

/** The names in a folder that may not exist. */
export function namesIn(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder).sort() : [];
}

/** The path with no links in it, or as it is given if nothing is there. */
export function realPathOf(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return path;
  }
}
