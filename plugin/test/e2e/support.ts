import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, afterEach, beforeEach, describe, expect, vi } from "vitest";
import { parse } from "yaml";
import {
  type Capability,
  CHECKOUT,
  type Host,
  type HostKind,
  type HostOptions,
  hosts,
  type ProjectOptions,
  piHost,
} from "./harness/index.ts";
import { loopFacts } from "./harness/simulated/plugin.ts";

export { blocked, done, lengthy, working } from "../support/replies.ts";

interface OpenOptions extends ProjectOptions {
  settings?: object;
  conversation?: object;
}

/** Gives a function that declares the same cases for each of these hosts. The cases of one call share a server. */
export function onEach(kinds: HostKind[]) {
  return (title, cases, options: HostOptions = {}) =>
    describe.each(kinds)(`${title} on $name`, ({ name, start, projectFolder: folder, userFolder, capabilities }) => {
      let host: Host;
      // Not `beforeAll`, which would start a host that has no case to run.
      beforeEach(async () => {
        host ??= await start({ timeoutMs: Number(process.env.E2E_TIMEOUT_MS) || undefined, ...options });
      });
      afterEach(() => host?.connection.release?.());
      afterAll(() => host?.stop());

      /** A new project with one conversation. */
      async function open(script, { settings, conversation, files, ...rest }: OpenOptions = {}) {
        const saved = settings && { [`${folder}/auto-loop.json`]: JSON.stringify(settings) };
        const project = await host.project({ ...rest, files: { ...saved, ...files } });
        return { project, chat: await project.conversation(script, conversation) };
      }
      const has = (capability: Capability) => capabilities.includes(capability);
      const state = `${folder}/auto-loop.local.md`;
      cases({ name, folder, userFolder, state, has, open, gate: () => host.gate(), host: () => host });
    });
}

export const onEachOpenCode = onEach(hosts);
export const onPi = onEach([piHost]);

export function frontMatter(project, path = project.stateFile) {
  return parse(project.read(path).split(/^---$/m)[1]);
}

export const prompts = (chat) => chat.requests.filter(({ kind }) => kind === "agent").map(({ lastUser }) => lastUser);

/** The model calls so far, once the conversation is at rest and the plugin has dealt with all that went before. */
export async function callsAtRest(chat) {
  await chat.idle();
  await chat.command("/loop-now --help");
  await chat.notice(/^\/loop-now/);
  await chat.idle();
  return chat.requests.length;
}

/** The loops of the conversation's project, oldest first, with the keys of `auto-loop status --json`. */
export function loopsOf(chat) {
  vi.stubEnv("XDG_STATE_HOME", chat.stateHome);
  try {
    return loopFacts(chat.directory);
  } finally {
    vi.unstubAllEnvs();
  }
}

/** Runs `auto-loop` in the project, beside the host, and gives what it prints. */
export const cliIn =
  (project, { env }) =>
  async (...args) => {
    const command = [join(CHECKOUT, "plugin/src/cli/bin.cjs"), ...args];
    return (await promisify(execFile)(process.execPath, command, { cwd: project.directory, env })).stdout;
  };

const ENDING = /^(Auto Loop|Chronoloop|Rule loop|Loop \S+) (?:completed|cancelled|paused|stopped)/;
const KINDS = { "Auto Loop": "goal", Chronoloop: "timebox", "Rule loop": "rule" };

/**
 * Waits until the user is told of the next ending, and gives that loop's facts with the `notice`. They must match
 * `expected`, where a pattern stands for a text. Its `task` picks the loop, where a later one of the kind has stopped.
 */
export async function ending(chat, expected) {
  const { message: notice } = await chat.notice(ENDING);
  const kind = KINDS[notice.match(ENDING)[1]] ?? "schedule";
  const meant = (loop) => !loop.active && loop.kind === kind && loop.task === (expected.task ?? loop.task);
  const facts = { ...loopsOf(chat).findLast(meant), notice };
  const matchers = Object.entries(expected).map(([key, value]) => [
    key,
    value instanceof RegExp ? expect.stringMatching(value) : value,
  ]);
  expect(facts, notice).toMatchObject(Object.fromEntries(matchers));
  for (const told of [facts.status, facts.reason ?? ""]) expect(notice).toContain(told);
  return facts;
}
