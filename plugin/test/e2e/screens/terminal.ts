import { execFileSync } from "node:child_process";
import { setTimeout } from "node:timers/promises";
import { CHECKOUT, type Host } from "../harness/index.ts";
import { PROGRAMS } from "../harness/installs.ts";
import { SCRIPTED } from "../harness/pi.ts";
import { OFFLINE } from "../harness/pi-process.ts";

/** `ready` is on screen once it takes keys, and `margin` stands before a line in its input box. */
const OPENCODE = { ready: /Ask anything.*Build.*main/s, margin: "┃  " };
const INTERFACES = {
  opencode1: { ...OPENCODE, args: [] },
  opencode2: { ...OPENCODE, args: ["--standalone"] },
  pi: { ready: /\[Extensions\]/, margin: "─\n", args: SCRIPTED },
  claude: { ready: /─\n❯.*\n─/, margin: "─\n❯\u00a0", args: [] },
};
const SWITCHED_OFF = ["AUTOUPDATE", "MODELS_FETCH", "FREE_MODELS", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "CLAUDE_CODE"];
const TMUX_OPTIONS = ["status off", "escape-time 0", "remain-on-exit on", "default-terminal xterm-256color"];
const TIMEOUT_MS = Number(process.env.E2E_TIMEOUT_MS) || 60_000;
const LOOK_EVERY_MS = 50;

/** A host's real terminal interface, in a tmux server of its own. It brings its own server, as it does for a user. */
export class Terminal {
  readonly #host: Host;
  #pid = Number.NaN;

  static async open(
    host: Host,
    directory: string,
    columns: number,
    rows: number,
    plugin = CHECKOUT,
  ): Promise<Terminal> {
    if (host.name === "opencode1") host.home.write(".config/opencode/tui.json", JSON.stringify({ plugin: [plugin] }));
    return Terminal.run(host, directory, columns, rows, [...PROGRAMS[host.name](), ...INTERFACES[host.name].args]);
  }

  /** `words` are those of `env`: any variables, and then the host's command line. */
  static async run(host: Host, directory: string, columns: number, rows: number, words: string[]): Promise<Terminal> {
    host.home.write("tmux.conf", TMUX_OPTIONS.map((option) => `set -g ${option}\n`).join(""));
    const { ready } = INTERFACES[host.name];
    const command = ["env", ...words];
    const terminal = new Terminal(host);
    const window = ["-x", `${columns}`, "-y", `${rows}`, "-c", directory];
    const pid = terminal.#tmux("new-session", "-d", "-P", "-F", "#{pane_pid}", ...window, ...command);
    terminal.#pid = Number(pid);
    try {
      await terminal.shows(ready);
      return terminal;
    } catch (error) {
      terminal.close();
      throw error;
    }
  }

  private constructor(host: Host) {
    this.#host = host;
  }

  #tmux(...args: string[]): string {
    const { home, env } = this.#host;
    const off = Object.fromEntries(SWITCHED_OFF.map((feature) => [`OPENCODE_DISABLE_${feature}`, "1"]));
    return execFileSync("tmux", ["-u", "-S", home.path("tmux"), "-f", home.path("tmux.conf"), ...args], {
      env: { ...env, ...off, ...OFFLINE, LANG: "C.UTF-8", COLORTERM: "truecolor" },
      encoding: "utf8",
      stdio: "pipe",
    });
  }

  get pid(): number {
    return this.#pid;
  }

  get screen(): string {
    return this.#tmux("capture-pane", "-p");
  }

  /** With the escape sequences of its colours. */
  get colouredScreen(): string {
    return this.#tmux("capture-pane", "-p", "-e", "-N");
  }

  /** In tmux's names, such as `Escape` and `C-p`. */
  press(...keys: string[]): void {
    this.#tmux("send-keys", ...keys);
  }

  type(text: string): void {
    this.#tmux("send-keys", "-l", "--", text);
  }

  /** The closing space shuts the list of completions, which would take the Enter for itself. */
  async submit(line: string): Promise<void> {
    this.type(`${line} `);
    await this.shows(`${INTERFACES[this.#host.name].margin}${line.slice(0, 50)}`);
    this.press("Enter");
  }

  resize(columns: number, rows: number): void {
    this.#tmux("resize-window", "-x", `${columns}`, "-y", `${rows}`);
  }

  shows(wanted: string | RegExp): Promise<string> {
    return this.#until(`show ${wanted}`, (screen) => matches(screen, wanted));
  }

  hides(unwanted: string | RegExp): Promise<string> {
    return this.#until(`hide ${unwanted}`, (screen) => !matches(screen, unwanted));
  }

  /** A screen sends no events, so this looks again and again. */
  async #until(what: string, holds: (screen: string) => boolean): Promise<string> {
    for (const deadline = Date.now() + TIMEOUT_MS; ; await setTimeout(LOOK_EVERY_MS)) {
      const { screen } = this;
      if (holds(screen)) return screen;
      if (Date.now() > deadline) throw new Error(`The terminal did not ${what}:\n${screen}`);
    }
  }

  /** Ends the host's process group, and then the tmux server. */
  close(): void {
    if (this.#tmux("display-message", "-p", "#{pane_dead}").trim() === "0") process.kill(-this.#pid, "SIGKILL");
    this.#tmux("kill-server");
  }
}

function matches(screen: string, pattern: string | RegExp): boolean {
  return typeof pattern === "string" ? screen.includes(pattern) : pattern.test(screen);
}
