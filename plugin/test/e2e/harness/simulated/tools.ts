import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { Folder } from "../folder.ts";
import type { Call, ToolSpec } from "./completion.ts";
import type { Session } from "./session.ts";

/** The user turned down a permission or a question, which ends the turn. */
export class Rejection extends Error {}

export const ALLOWED = "once";

const WRITING = ["write", "shell"];

async function approve(session: Session, commands: string[], signal: AbortSignal): Promise<void> {
  if (!session.workspace.asksForShell) return;
  const answer = await session.ask("permission", commands, signal);
  if (answer !== ALLOWED) throw new Error(answer);
}

async function runShell(command: string, cwd: string, signal?: AbortSignal): Promise<string> {
  const grouped = process.platform !== "win32";
  const child = spawn(command, { cwd, shell: true, detached: grouped, stdio: ["ignore", "pipe", "pipe"] });
  const kill = (): void => {
    try {
      process.kill(Number(child.pid) * (grouped ? -1 : 1), "SIGKILL");
    } catch {
      // It has just ended.
    }
  };
  signal?.addEventListener("abort", kill);
  process.once("exit", kill);
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  signal?.removeEventListener("abort", kill);
  process.off("exit", kill);
  if (code !== 0) throw new Error(`${stdout}${stderr}exit code ${code}`);
  return stdout + stderr;
}

/** With OpenCode 2's names and arguments, and OpenCode 1's todo list. A tool fails by throwing. */
const BUILT_IN = {
  read: ({ workspace }, { path }) => new Folder(workspace.directory).read(path),
  write: ({ workspace }, { path, content }) => new Folder(workspace.directory).write(path, content),
  async shell(session, { command, background }, signal) {
    await approve(session, [command], signal);
    if (!background) return runShell(command, session.workspace.directory, signal);
    void session.runInBackground(runShell(command, session.workspace.directory));
  },
  subagent: (session, { prompt, background }) =>
    background ? void session.delegateInBackground(prompt) : session.spawn(session.selection).answer(prompt),
  question: (session, { questions }, signal) => session.ask("question", [questions[0].question], signal),
  todowrite(session, { todos }) {
    session.todos = todos;
  },
};

export function toolsOf({ selection: { agent }, workspace }: Session): ToolSpec[] {
  if (agent === "reviewer") return [{ name: "read" }];
  const names = Object.keys(BUILT_IN).filter((name) => agent !== "plan" || name !== "write");
  return [...names.map((name) => ({ name })), ...workspace.plugin.tools];
}

/** Resolves to what the model is told, of a failure too. Rejects only with what ends the turn. */
export async function runTool(session: Session, call: Call, signal: AbortSignal): Promise<string> {
  const { id, name, args } = call;
  const { hooks } = session;
  if (!toolsOf(session).some((tool) => tool.name === name)) return `There is no tool ${name}.`;
  await hooks.beforeTool(id, WRITING.includes(name));
  let ok = false;
  let result: string | undefined;
  try {
    signal.throwIfAborted();
    result = await (name in BUILT_IN
      ? BUILT_IN[name](session, args, signal)
      : hooks.tool(name, args, (commands) => approve(session, commands, signal)));
    ok = true;
    return result ?? "Done.";
  } catch (error) {
    if (signal.aborted || error instanceof Rejection) throw error;
    return String(error);
  } finally {
    await hooks.afterTool(call, ok, ok && name === "write" ? [(args as { path: string }).path] : [], result);
  }
}
