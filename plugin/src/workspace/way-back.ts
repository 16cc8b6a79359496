// Finds how a check in a worktree could read the user's folder, and so judge their files and not the loop's work.

import { readFile, realpath } from "node:fs/promises";
import { basename, delimiter, isAbsolute, join } from "node:path";
import { MINUTE } from "../basics/quantities.ts";
import { mapInBatches, walk } from "../system/files.ts";
import { isWithin, namesIn } from "../system/paths.ts";
import { runShell } from "../system/shell.ts";

/** Where Python notes an editable install, and where a virtual environment notes its own place. */
const PYTHON_POINTER = /(^|\/)([^/]+\.(pth|egg-link)|__editable__[^/]*\.py|(bin|Scripts)\/activate)$/;
const PYTHON_PROJECT = /(^|\/)(pyproject\.toml|setup\.py|setup\.cfg)$/;
const PYTHON_FROM_PATH = /(^|[;&|(]\s*)(python[\d.]*|pytest)(\s|$)/;
const PRINT_PYTHON_PATH = `"$(command -v python || command -v python3)" -c 'import sys; print(*sys.path, sep="\\n")'`;
const SEARCH_PATHS = ["PYTHONPATH", "NODE_PATH"];

interface Places {
  /** The user's folder and the worktree, as real paths. */
  root: string;
  worktree: string;
}

/** The worktree can lie in the user's folder, where the state folder does. */
const isUsers = ({ root, worktree }: Places, path: string): boolean =>
  isWithin(root, path) && !isWithin(worktree, path);

function namesUsersFolder({ root, worktree }: Places, text: string): boolean {
  const [, ...afterEach] = text.replaceAll("\\\\", "\\").replaceAll(worktree, "").split(root);
  return afterEach.some((rest) => !/^[\w.-]/.test(rest));
}

async function firstWhere(paths: string[], holds: (path: string) => Promise<boolean>): Promise<string | undefined> {
  const results = await mapInBatches(paths, (path) => holds(path).catch(() => false));
  return paths[results.indexOf(true)];
}

function findPointer(places: Places, paths: string[]): Promise<string | undefined> {
  return firstWhere(paths, async (path) => namesUsersFolder(places, await readFile(path, "utf8")));
}

/** The editable installs of the Python that a shell finds. */
async function pointersOnPath(cwd: string): Promise<string[]> {
  const { output } = await runShell(PRINT_PYTHON_PATH, { cwd, timeoutMs: MINUTE });
  const folders = output
    .split(/\r?\n/)
    .filter((line) => isAbsolute(line) && /^(site|dist)-packages$/.test(basename(line)));
  return folders.flatMap((folder) =>
    namesIn(folder).flatMap((name) => (PYTHON_POINTER.test(name) ? join(folder, name) : [])),
  );
}

/** How `checks` would reach the user's folder from the worktree, and what to do about it. Nothing if they would not. */
export async function findWayBack(root: string, worktree: string, checks: string[]): Promise<string | undefined> {
  const places = { root: await realpath(root), worktree: await realpath(worktree) };
  const check = checks.find((command) => namesUsersFolder(places, command));
  if (check) return `\`${check}\` names your folder. Write it with relative paths.`;

  const variable = SEARCH_PATHS.find((name) =>
    process.env[name]?.split(delimiter).some((path) => isUsers(places, path)),
  );
  if (variable) return `${variable} names your folder. Unset it, or give it relative paths.`;

  const links: string[] = [];
  const files = await walk(worktree, (path, entry) => {
    if (entry.isSymbolicLink()) links.push(path);
    return entry.name !== ".git";
  });
  const link = await firstWhere(links, async (path) => isUsers(places, await realpath(join(worktree, path))));
  if (link) return `${link} is a link into your folder. Make it relative, or have --setup put a copy in its place.`;

  const inWorktree = files.flatMap((path) => (PYTHON_POINTER.test(path) ? join(worktree, path) : []));
  const copied = await findPointer(places, inWorktree);
  if (copied)
    return `${copied.slice(worktree.length + 1)} names your folder, as a copied virtual environment does. Take it out of .worktreeinclude, and make a new one with --setup.`;

  const hasOwnPython = files.some((path) => basename(path) === "pyvenv.cfg");
  const usesPath = checks.some((command) => PYTHON_FROM_PATH.test(command) && !command.includes("activate"));
  if (!files.some((path) => PYTHON_PROJECT.test(path)) || (hasOwnPython && !usesPath)) return undefined;
  const editable = await findPointer(places, await pointersOnPath(worktree));
  return (
    editable &&
    `your Python has an editable install of your folder (${editable}). Give the worktree its own, as in --setup "python3 -m venv .venv && .venv/bin/pip install -e ." --verify ".venv/bin/python -m pytest".`
  );
}
