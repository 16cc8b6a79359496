// Claude Code reads a mod's source to list its calls, and refuses one that stores `$`. These wrappers can be stored.
import type { Claude } from "./api.ts";

/** Waits that cost a hook none of its time, if they are made with that hook's `$`. */
export type Line = Pick<Claude, "http" | "clock">;

export function lineOf($: Claude): Line {
  return {
    http: { fetch: (url, request) => $.http.fetch(url, request) },
    clock: { sleep: (ms) => $.clock.sleep(ms), after: (ms, run) => $.clock.after(ms, run) },
  };
}

export type Handle = Line &
  Pick<Claude, "plugin" | "process" | "prompt" | "turn" | "ui" | "agent"> & {
    session: Pick<Claude["session"], "id" | "model">;
    store: Omit<Claude["store"], "get">;
    command: Omit<Claude["command"], "register">;
    tool: Omit<Claude["tool"], "register">;
  };

export function handleOf($: Claude): Handle {
  return {
    ...lineOf($),
    plugin: { root: $.plugin.root },
    process: { spawn: (request) => $.process.spawn(request) },
    prompt: { submit: (prompt) => $.prompt.submit(prompt) },
    turn: { abort: (turn) => $.turn.abort(turn) },
    ui: {
      log: (line, options) => $.ui.log(line, options),
      status: (line) => $.ui.status(line),
      ask: (question, options) => $.ui.ask(question, options),
    },
    agent: { register: (agent) => $.agent.register(agent), spawn: (call) => $.agent.spawn(call) },
    session: { id: () => $.session.id(), model: () => $.session.model() },
    store: { set: (key, value) => $.store.set(key, value), delete: (key) => $.store.delete(key) },
    command: { list: () => $.command.list(), run: (call) => $.command.run(call) },
    tool: { check: (call) => $.tool.check(call), call: (call) => $.tool.call(call) },
  };
}
