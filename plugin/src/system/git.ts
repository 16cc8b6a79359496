import { execFile, execFileSync } from "node:child_process";
import { clip } from "../basics/quantities.ts";
import { messageOf } from "../basics/refusal.ts";
import { gitRoot } from "./paths.ts";

export interface GitOptions {
  input?: string;
  env?: NodeJS.ProcessEnv;
  /** Stops git once it has printed this much, and returns what it printed. */
  maxBytes?: number;
  timeoutMs?: number;
  /** An exit code that is an answer, and no failure. */
  orExit?: number;
  /** Lets the repository's hooks run. */
  hooks?: boolean;
}

/** Long enough to store a huge workspace; it is there for a filter that hangs. */
const TIMEOUT_MS = 10 * 60_000;

/** The GIT_ variables that describe the installation. The others can point at another repository or index. */
const INSTALLATION = /^GIT_(CONFIG_|EXEC_PATH|CEILING_DIRECTORIES|DISCOVERY_ACROSS_FILESYSTEM)/;

const QUIET = ["--no-optional-locks", "-c", "core.fsmonitor=false"];
const NO_HOOKS = ["-c", "core.hooksPath=/dev/null"];

/** Git for Windows otherwise fails past 260 characters, which a worktree in the state folder soon reaches. */
const LONG_PATHS = ["-c", "core.longpaths=true"];

export function gitEnvironment(extra?: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("GIT_") || INSTALLATION.test(name));
  return { ...Object.fromEntries(inherited), ...extra };
}

export function gitSync(cwd: string, args: string[]): string {
  return execFileSync("git", args, { cwd, env: gitEnvironment(), encoding: "utf8", stdio: "pipe", windowsHide: true });
}

/** Runs git in `cwd`, without hooks, and returns its output. A failure rejects, with the exit code in `code`. */
export function git(cwd: string, args: string[], options: GitOptions = {}): Promise<string> {
  const env = gitEnvironment(options.env);
  const maxBuffer = options.maxBytes ?? Number.POSITIVE_INFINITY;
  const timeout = options.timeoutMs ?? TIMEOUT_MS;
  return new Promise((resolve, reject) => {
    const child = execFile(
      "git",
      [...LONG_PATHS, ...QUIET, ...(options.hooks ? [] : NO_HOOKS), ...args],
      { cwd, env, maxBuffer, encoding: "buffer", timeout, windowsHide: true },
      (error, stdout) => {
        const hasFailed = error && stdout.length < maxBuffer && error.code !== (options.orExit ?? 0);
        return hasFailed ? reject(error) : resolve(stdout.toString());
      },
    );
    // When git exits before reading its input, the exit code tells why.
    child.stdin?.on("error", () => {}).end(options.input);
  });
}

/** What git prints, trimmed. Empty if it fails. */
export async function gitOrEmpty(cwd: string, args: string[]): Promise<string> {
  return (await git(cwd, args).catch(() => "")).trim();
}

export const succeeds = (work: Promise<unknown>): Promise<boolean> => work.then(() => true).catch(() => false);

/** The line of a failure that says why. */
export function gitSaid(error: unknown): string {
  if ((error as NodeJS.ErrnoException).code === "ENOENT") return `git or a file is missing (${messageOf(error)})`;
  const [, said = messageOf(error)] = messageOf(error).match(/^(?:fatal|error): (.*)/m) ?? [];
  return clip(said, 300).replace(/\.$/, "");
}

/** Why git won't open the repository that holds `directory`, if there is one and it won't. */
export async function gitRefusal(directory: string): Promise<string | undefined> {
  if (!gitRoot(directory)) return undefined;
  return git(directory, ["rev-parse", "--git-dir"]).then(
    () => undefined,
    (error) =>
      `${gitSaid(error)}${messageOf(error).includes("safe.directory") ? "; see safe.directory in git's settings" : ""}`,
  );
}

/** The commit that is checked out. Empty before the first, and outside a repository. */
export async function headOf(root: string): Promise<string> {
  return gitRoot(root) ? gitOrEmpty(root, ["rev-parse", "--quiet", "--verify", "HEAD"]) : "";
}

/** The records in the output of a `-z` command. */
export const fromRecords = (output: string): string[] => output.split("\0").slice(0, -1);

/** The input of a `-z --stdin` command. */
export const toRecords = (records: string[]): string => records.map((record) => `${record}\0`).join("");

/** By directory. A root is asked for several times in each checkpoint, and each asking is a process. */
const knownRoots = new Map<string, { nearest: string | undefined; root: string }>();

/** The top of the work tree that holds `directory`. None if git is absent, or the repository ignores the folder. */
export async function repositoryRoot(directory: string): Promise<string | undefined> {
  const nearest = gitRoot(directory);
  const known = knownRoots.get(directory);
  if (!nearest) return undefined;
  if (known?.nearest === nearest) return known.root;
  const output = await git(directory, ["rev-parse", "--show-toplevel", "--show-prefix"]).catch(() => "");
  const [root, prefix] = output.split("\n");
  if (!root) return undefined;
  const ignored = prefix && (await git(directory, ["check-ignore", "."]).catch(() => ""));
  if (ignored) return undefined;
  knownRoots.set(directory, { nearest, root });
  return root;
}
