import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { openRuntime } from "../../src/runtime/index.ts";
import { Records } from "../../src/store/records.ts";
import { tempFolder } from "../support/folders.ts";

export function newFolder() {
  const root = tempFolder();
  mkdirSync(join(root, "project", ".opencode"), { recursive: true });
  vi.stubEnv("XDG_STATE_HOME", join(root, "state"));
  return join(root, "project");
}

/** The runtime behind a host that only records. */
export function open({ directory = newFolder(), options = {}, ...overrides } = {}) {
  const [sent, notices, interrupts] = [[], [], []];
  const host = {
    ...{
      directory,
      projectFolder: ".opencode",
      userFolder: join(directory, "..", "user"),
      options: { stall: 0, ...options },
    },
    send: async (_, prompt) => sent.push(prompt),
    interrupt: async (id) => interrupts.push(id),
    notify: async (_, { text }) => notices.push(text),
    log: vi.fn(),
    ...overrides,
  };
  const runtime = openRuntime(host);
  onTestFinished(async () => {
    runtime.dispose();
    await runtime.finished("ses");
  });
  const statePath = join(directory, ".opencode", "auto-loop.local.md");
  return {
    ...{ runtime, host, directory, sent, notices, interrupts, statePath, records: new Records(host) },
    type: (line) => runtime.command(line.match(/^\/(\S+)/)[1], line.replace(/^\S+/, ""), { sessionId: "ses" }),
    told: (pattern) => vi.waitFor(() => expect(notices).toContainEqual(expect.stringMatching(pattern)), 30_000),
    report: (...events) => {
      for (const event of events) runtime.report("ses", event);
    },
    /** The model begins on the loop's first prompt. */
    async begin() {
      const { promptId } = await vi.waitUntil(() => sent[0], 30_000);
      runtime.report("ses", { type: "answering", promptId });
      return promptId;
    },
    async toolCall(work, sessionId = "ses", input = {}) {
      await runtime.beforeTool(sessionId, { callId: "call", mayWrite: true });
      work();
      runtime.report(sessionId, { type: "tool-ended", callId: "call", name: "shell", input, ok: true, edited: [] });
      await runtime.afterTool(sessionId);
    },
    async answer(number, reply) {
      const { promptId } = await vi.waitUntil(() => sent[number - 1], 30_000);
      runtime.report("ses", { type: "answering", promptId });
      runtime.report("ses", { type: "turn-ended", outcome: "finished", exchanges: [{ promptId, replies: [reply] }] });
    },
  };
}
