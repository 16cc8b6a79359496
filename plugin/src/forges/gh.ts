// Requests to GitHub, through the user's `gh`.
import { execFile } from "node:child_process";
import { tmpdir } from "node:os";
import { clip } from "../basics/quantities.ts";
import { Refusal } from "../basics/refusal.ts";
import { type Answer, dataOf, failureOf, REQUEST_TIMEOUT_MS } from "./answers.ts";
import { ForgeOutage } from "./forge.ts";
import { type ForgeTokens, GITHUB_TOKENS } from "./tokens.ts";

/** These would colour what `gh` prints, or add to it. */
const DISPLAY = { GH_FORCE_TTY: undefined, CLICOLOR_FORCE: undefined, GH_DEBUG: undefined, DEBUG: undefined };

interface Output {
  isMissing: boolean;
  /** It was stopped for taking too long. */
  isLate: boolean;
  hasFailed: boolean;
  stdout: string;
  stderr: string;
}

/** Paths are relative to the API's root. */
export class Gh {
  readonly #host: string;
  readonly #tokens: ForgeTokens;
  readonly #signal?: AbortSignal;
  #help?: string;

  constructor(host: string, tokens: ForgeTokens, signal?: AbortSignal) {
    this.#host = host;
    // Each name is there, so that one without a token hides the environment's.
    this.#tokens = Object.fromEntries(GITHUB_TOKENS.map((name) => [name, tokens[name]]));
    this.#signal = signal;
  }

  get #signIn(): string {
    const variable = /^github\.(com|localhost)$|\.ghe\.com$/.test(this.#host) ? "GH_TOKEN" : "GH_ENTERPRISE_TOKEN";
    return `Run \`gh auth login --hostname ${this.#host}\`, or put a token in ${variable}.`;
  }

  async #run(args: string[], input?: string): Promise<Output> {
    const signal = this.#signal;
    const env = { ...process.env, ...DISPLAY, ...this.#tokens, GH_NO_UPDATE_NOTIFIER: "1" };
    // Windows looks for a program in the working folder first, and the agent writes to the project's.
    const options = {
      cwd: tmpdir(),
      env,
      signal,
      timeout: REQUEST_TIMEOUT_MS,
      maxBuffer: Number.POSITIVE_INFINITY,
      windowsHide: true,
    };
    signal?.throwIfAborted();
    const output = await new Promise<Output>((resolve) => {
      const child = execFile("gh", [...args, `--hostname=${this.#host}`], options, (error, stdout, stderr) =>
        resolve({
          isMissing: error?.code === "ENOENT",
          isLate: error?.killed === true,
          hasFailed: Boolean(error),
          stdout,
          stderr,
        }),
      );
      // When `gh` exits before reading its input, its output tells why.
      child.stdin?.on("error", () => {}).end(input);
    });
    signal?.throwIfAborted();
    return output;
  }

  /** The token that `gh` has for the host. It makes no request for this. */
  async token(): Promise<string> {
    const { isMissing, hasFailed, stdout } = await this.#run(["auth", "token"]);
    if (isMissing)
      throw new Refusal(`GitHub needs its command, gh. Install it from https://cli.github.com. ${this.#signIn}`);
    if (hasFailed || !stdout.trim()) throw new Refusal(`gh is not signed in to ${this.#host}. ${this.#signIn}`);
    return stdout.trim();
  }

  async request(method: string, path: string, body?: object, flags: string[] = []): Promise<Answer> {
    const args = ["api", path, `--method=${method}`, "--include", ...flags, ...(body ? ["--input=-"] : [])];
    const { isLate, hasFailed, stdout, stderr } = await this.#run(args, JSON.stringify(body));
    const answer = readAnswer(stdout);
    if (answer && !hasFailed) return answer;
    const isComplaint = answer && (answer.status >= 300 || /^\{.*"errors":.*\}\s*$/s.test(answer.body));
    if (isComplaint) throw failureOf(this.#host, answer, this.#signIn);
    // This refuses if `gh` was removed or signed out, which is no outage.
    const token = await this.token();
    // Queries are dropped too, since a download's address may have a signature there.
    const said = clip(stderr.replaceAll(token, "…").replace(/\?[^\s"]+/g, ""), 300).replace(/\.$/, "");
    throw new ForgeOutage(`Could not reach ${this.#host}: ${isLate ? "no answer in time" : said}.`);
  }

  async send<T>(method: string, path: string, body?: object): Promise<T> {
    return dataOf<T>(this.#host, await this.request(method, path, body));
  }

  get<T>(path: string): Promise<T> {
    return this.send<T>("GET", path);
  }

  /** `key` names the list where an object wraps it. */
  async list<T>(path: string, key?: string): Promise<T[]> {
    const all: T[] = [];
    for (let page = 1; ; page++) {
      const answer = await this.request("GET", `${path}${path.includes("?") ? "&" : "?"}per_page=100&page=${page}`);
      const data = dataOf<T[] & Record<string, T[]>>(this.#host, answer);
      const items = (key ? data[key] : data) ?? [];
      all.push(...items);
      // A commit's statuses are not promised a Link header, but have a count.
      const hasMore = answer.headers.get("link")?.includes('rel="next"') || all.length < Number(data.total_count);
      if (!hasMore || items.length === 0) return all;
    }
  }

  /** A text that may have colours in it, which a newer `gh` prints only with a flag that an older one lacks. */
  async download(path: string): Promise<string> {
    const flag = "--allow-escape-sequences";
    this.#help ??= (await this.#run(["api", "--help"])).stdout;
    return (await this.request("GET", path, undefined, this.#help.includes(flag) ? [flag] : [])).body;
  }

  async graphql<T>(query: string, variables: object): Promise<T> {
    return (await this.send<{ data: T }>("POST", "graphql", { query, variables })).data;
  }
}

/** `gh api --include` prints the status, the headers, an empty line and the body. */
function readAnswer(output: string): Answer | undefined {
  const [head, status, lines = ""] = output.match(/^HTTP\/\S+ (\d{3}).*\r?\n((?:.+\r?\n)*)\r?\n/) ?? [];
  if (!head) return undefined;
  const headers = new Headers();
  for (const [, name = "", value = ""] of lines.matchAll(/^([\w-]+): ([ -~]*)/gm)) headers.append(name, value);
  return { status: Number(status), headers, body: output.slice(head.length) };
}
