import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { parse } from "jsonc-parser";
import { MINUTE, SECOND } from "../../basics/quantities.ts";
import { PACKAGE_ROOT } from "../../system/package.ts";
import { startProcessTree } from "../../system/process-tree.ts";
import { quoteForShell } from "../../system/shell.ts";
import { unlessAborted, unlessOverdue } from "../waiting.ts";
import type { Catalog, Server } from "./api.ts";
import { connect, USER } from "./connect.ts";
import type { OpenCode } from "./find.ts";
import { Http } from "./http.ts";

interface ServerOptions {
  openCode: OpenCode;
  directory: string;
  /** Adds this package to the plugins that the configuration names. */
  loadPlugin: boolean;
  /** Gives up the start. */
  signal?: AbortSignal;
  env?: NodeJS.ProcessEnv;
}

const START_TIMEOUT_MS = 2 * MINUTE;
const CLOSE_GRACE_MS = 5 * SECOND;
const KEPT_OUTPUT = 2000;

/**
 * OpenCode lays this over its files, so a copy that the user has configured loads first and ours stands down. It is
 * not named by the package's root: an entry with the same name would replace the user's, options and all.
 */
function configWithPlugin(): string {
  const config = parse(process.env.OPENCODE_CONFIG_CONTENT ?? "") ?? {};
  const plugin = pathToFileURL(join(PACKAGE_ROOT, "plugin", "src")).href;
  return JSON.stringify({ ...config, plugin: [...(config.plugin ?? []), plugin] });
}

/** A private server on loopback. It ends with this process, however that ends, and Ctrl+C does not reach it. */
export async function startServer(options: ServerOptions): Promise<Server & Catalog> {
  const { openCode, directory, loadPlugin, signal = new AbortController().signal } = options;
  signal.throwIfAborted();
  const password = randomBytes(24).toString("hex");
  const command = `exec ${quoteForShell(openCode.binary)} serve --hostname 127.0.0.1 --port 0`;
  const tree = startProcessTree(command, directory, {
    ...process.env,
    ...options.env,
    ...(loadPlugin && { OPENCODE_CONFIG_CONTENT: configWithPlugin() }),
    OPENCODE_SERVER_USERNAME: USER,
    OPENCODE_SERVER_PASSWORD: password,
    OPENCODE_PASSWORD: password,
  });
  const { shell } = tree;
  const closed = new Promise((resolve) => shell.once("close", resolve).once("error", resolve));
  let output = "";
  let exit: string | undefined;
  const withOutput = (failure: string): string => [failure, output.trim()].filter(Boolean).join(" It said:\n");

  async function end(): Promise<void> {
    tree.end();
    if ((await Promise.race([closed, delay(CLOSE_GRACE_MS, "overdue", { ref: false })])) === "overdue") tree.kill();
    for (const stream of [shell.stdin, shell.stdout, shell.stderr]) stream?.destroy();
  }

  const listening = new Promise<string>((resolve, reject) => {
    const collect = (text: string): void => {
      output = (output + text).slice(-KEPT_OUTPUT);
      const url = output.match(/listening on (http:\S+)\s/)?.[1];
      if (!url) return;
      output = "";
      resolve(url);
    };
    for (const stream of [shell.stdout, shell.stderr]) stream?.setEncoding("utf8").on("data", collect);
    shell.once("error", reject).once("exit", (code, killedBy) => {
      exit = killedBy ?? `exit code ${code}`;
      tree.end();
    });
    void closed.then(() => reject(new Error(withOutput(`The OpenCode server did not start (${exit}).`))));
  });

  const connecting = listening.then((url) => connect(new Http(url, USER, password), openCode.major));

  try {
    const overdue = (): string => withOutput("The OpenCode server did not start in two minutes.");
    const server = await unlessAborted(signal, unlessOverdue(START_TIMEOUT_MS, connecting, overdue));
    return {
      ...server,
      isPrivate: true,
      loss: () => (exit || server.loss()) && withOutput(`The OpenCode server died${exit ? ` (${exit})` : ""}.`),
      close: () => server.close().then(end),
    };
  } catch (error) {
    await end();
    throw error;
  }
}
