import { randomUUID } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { HostEvent, Selection } from "../driver.ts";
import { models } from "../model.ts";
import { splitModel } from "../opencode.ts";
import { PROVIDER } from "../request.ts";
import type { Plugin } from "./hooks.ts";
import { loadPlugin } from "./plugin.ts";
import { Session } from "./session.ts";

function readConfig(folder: string) {
  const path = join(folder, "opencode.json");
  if (existsSync(path) || dirname(folder) === folder) return JSON.parse(readFileSync(path, "utf8"));
  return readConfig(dirname(folder));
}

/** A directory that the simulated host has open: its configuration, its conversations and its copy of the plugin. */
export class Workspace {
  readonly directory: string;
  readonly emit: (event: HostEvent) => void;
  readonly modelUrl: string;
  readonly asksForShell: boolean;
  readonly plugin: Plugin;
  readonly sessions = new Map<string, Session>();
  readonly #models: Record<string, { cost?: { input: number; output: number } }>;

  constructor(directory: string, emit: (event: HostEvent) => void) {
    const { provider, permission } = readConfig(directory);
    this.directory = directory;
    this.emit = emit;
    this.modelUrl = provider[PROVIDER].options.baseURL;
    this.#models = provider[PROVIDER].models;
    this.asksForShell = permission?.bash === "ask";
    this.plugin = loadPlugin(this);
  }

  create(selection: Selection, id = `ses_${randomUUID()}`): Session {
    const session = new Session(this, id, selection);
    this.sessions.set(id, session);
    return session;
  }

  /** A conversation from before a restart comes back empty. */
  session(id: string): Session {
    return this.sessions.get(id) ?? this.create({}, id);
  }

  /** In dollars for a million tokens. */
  priceOf(model: string = models.main): { input: number; output: number } | undefined {
    return this.#models[splitModel(model).id]?.cost;
  }

  /** The text of the project's own command or skill, if it has one by this name. */
  expand(name: string, args: string): string | undefined {
    const file = name.startsWith("skill:") ? `skills/${name.slice("skill:".length)}/SKILL.md` : `commands/${name}.md`;
    const path = join(this.directory, ".opencode", file);
    if (!existsSync(path)) return undefined;
    return readFileSync(path, "utf8")
      .replace(/^---\n.*?\n---\n/s, "")
      .replaceAll("$ARGUMENTS", () => args);
  }
}
