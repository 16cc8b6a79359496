import { mkdtempSync, realpathSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { Connection, Driver, HostEvent, PluginSpec } from "./driver.ts";
import { Folder } from "./folder.ts";
import { type Model, startModel } from "./model.ts";
import { Cast, Project } from "./project.ts";
import { Gate } from "./script.ts";
import { Waiter } from "./waiter.ts";

export const CHECKOUT = resolve(fileURLToPath(import.meta.url), "../../../../..");

export interface HostOptions {
  /** This checkout unless given. */
  plugins?: PluginSpec[];
  env?: Record<string, string>;
  /** How long any one wait may take. */
  timeoutMs?: number;
  /** Gets every event in the host's own shape. */
  onEvent?(event: unknown): void;
}

export interface ProjectOptions {
  /** A repository with all files committed, unless false. */
  git?: boolean;
  files?: Record<string, string>;
  /** Top-level keys for the project's opencode.json, such as `permission`. */
  config?: object;
}

const INHERITED = ["PATH", "SystemRoot", "ComSpec", "PATHEXT"];
const GIT_CONFIG = "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n";
const KEPT_LOG_CHARACTERS = 1_000_000;

/** A host in a throwaway home, with a scripted model. */
export class Host {
  readonly name: Driver["name"];
  readonly projectFolder: string;
  readonly home: Folder;
  /** `XDG_STATE_HOME`. */
  readonly state: Folder;
  readonly env: Record<string, string>;
  readonly events: HostEvent[] = [];
  readonly waiter: Waiter;
  readonly #driver: Driver;
  readonly #options: HostOptions;
  readonly #model: Model;
  readonly #root: Folder;
  #connection: Connection | undefined;
  #latestCast: Cast | undefined;
  #log = "";

  static async start(driver: Driver, options: HostOptions = {}): Promise<Host> {
    const model = await startModel(driver.dialect, (cause) => host.waiter.fail(cause));
    const host: Host = new Host(driver, model, options);
    try {
      await host.restart();
      return host;
    } catch (cause) {
      await host.stop();
      throw cause;
    }
  }

  private constructor(driver: Driver, model: Model, options: HostOptions) {
    this.name = driver.name;
    this.projectFolder = driver.projectFolder;
    this.#driver = driver;
    this.#model = model;
    this.#options = options;
    this.waiter = new Waiter(options.timeoutMs ?? 60_000, () => this.#log);
    // Hosts report real paths, and the temporary folder of macOS is behind a link.
    this.#root = new Folder(realpathSync(mkdtempSync(resolve(tmpdir(), "auto-loop-e2e-"))));
    this.home = new Folder(this.#root.path("home"));
    this.state = new Folder(this.home.path(".local/state"));
    this.home.writeAll({ ".gitconfig": GIT_CONFIG, ...driver.homeFiles(options.plugins ?? [CHECKOUT]) });
    const temporary = new Folder(this.#root.path("tmp")).directory;
    this.env = {
      ...Object.fromEntries(INHERITED.flatMap((name) => (process.env[name] ? [[name, process.env[name]]] : []))),
      HOME: this.home.directory,
      USERPROFILE: this.home.directory,
      XDG_CONFIG_HOME: this.home.path(".config"),
      XDG_DATA_HOME: this.home.path(".local/share"),
      XDG_CACHE_HOME: this.home.path(".cache"),
      XDG_STATE_HOME: this.state.directory,
      TMPDIR: temporary,
      TEMP: temporary,
      // The model's server opens no tunnels, so a download fails at once and on this machine.
      HTTPS_PROXY: model.origin,
      NO_PROXY: "127.0.0.1,localhost",
      npm_config_offline: "true",
      ...options.env,
    };
  }

  get connection(): Connection {
    if (!this.#connection) throw new Error("The host is not running");
    return this.#connection;
  }

  get log(): string {
    return this.#log;
  }

  async project({ git = true, files = {}, config = {} }: ProjectOptions = {}): Promise<Project> {
    const cast = new Cast(this);
    this.#latestCast = cast;
    const project = new Project(this, mkdtempSync(this.#root.path("project-")), cast);
    const modelUrl = this.#model.mount((request) => cast.answer(request));
    project.modelUrl = modelUrl;
    project.writeAll({ ...this.#driver.projectFiles(modelUrl, config), ...files });
    if (!git) return project;
    project.git("init");
    project.git("add", "--all");
    // Hosts tell projects apart by their first commit.
    project.git("commit", "--message", `Start ${basename(project.directory)}`);
    return project;
  }

  /** Makes a gate for a step's `hold` or `holdMidStream`. */
  gate(): Gate {
    return new Gate(this.waiter, () => this.#latestCast?.describe() ?? "");
  }

  /** Sends SIGKILL to the host alone, as a crash would. */
  async kill(): Promise<void> {
    const connection = this.connection;
    this.#connection = undefined;
    await connection.kill();
  }

  /** Starts the host again on the same home, closing it first if it runs. Projects and conversations stay usable. */
  async restart(): Promise<void> {
    await this.#close();
    this.#connection = await this.#driver.launch({
      home: this.home.directory,
      env: this.env,
      waiter: this.waiter,
      onLog: (text) => {
        this.#log += text;
        if (this.#log.length > 2 * KEPT_LOG_CHARACTERS) this.#log = this.#log.slice(-KEPT_LOG_CHARACTERS);
      },
      onEvent: (raw, event) => {
        if (event) this.events.push(event);
        this.#options.onEvent?.(raw);
      },
    });
  }

  async stop(): Promise<void> {
    try {
      await this.#close();
    } finally {
      await this.#model.close();
      await rm(this.#root.directory, { recursive: true, force: true, maxRetries: 5 });
    }
  }

  async #close(): Promise<void> {
    const connection = this.#connection;
    this.#connection = undefined;
    await connection?.close();
  }
}
