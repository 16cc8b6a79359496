import { z } from "zod";
import { withItsParts } from "../basics/command-parts.ts";
import { Refusal, refuseOversized } from "../basics/refusal.ts";
import { isActive, isLive, latestOf, senderOf } from "../engine/loop.ts";
import { define } from "../engine/presets.ts";
import { briefingOf } from "../engine/signals/index.ts";
import { render } from "../messages/prompts.ts";
import { SCHEMAS, shapeOf } from "../options/schemas.ts";
import { goalTerms } from "../options/terms.ts";
import { validate } from "../options/validate.ts";
import { readSettings } from "../store/settings.ts";
import type { ToolContext } from "./api.ts";
import { TOOL_KEYS } from "./catalog.ts";
import { liveLoops } from "./commands/call.ts";
import { refuseSecondLoop, start } from "./commands/launch.ts";
import { handOver, relay, stopPreparing } from "./commands/worktree.ts";
import type { Project } from "./project.ts";
import { worktreeOf } from "./worktrees/loops.ts";

/** Stricter than the schema that the model is shown, which is kept small. */
const startInput = z.object({ task: SCHEMAS.text, ...shapeOf(TOOL_KEYS) });

function result(outcome: "refused" | "not-the-user" | "cancelled" | "no-loop" | "stopped", why = ""): string {
  return render({ template: "tool-result", values: { outcome, why } });
}

async function startLoop(
  project: Project,
  input: unknown,
  { sessionId, approve }: ToolContext,
  promptId: string,
): Promise<string> {
  const { task, verify = [], ...flags } = validate(startInput, input, "auto-loop");
  refuseOversized(task);
  const settings = readSettings(project.host);
  const standing = settings.verify ?? [];
  // The agent may add to the user's checks, and never replace them.
  const proposed = verify.filter((command) => !standing.includes(command));
  const asked = { ...flags, verify: [...standing, ...proposed] };
  const terms = goalTerms(task.trim(), asked, settings);
  const call = { project, sessionId };
  if (!settings.worktree) refuseSecondLoop(call, define(terms));
  if (proposed.length > 0) await approve([...new Set(proposed.flatMap(withItsParts))]);
  if (settings.worktree) {
    await handOver(call, task.trim(), { ...asked, worktree: true, setup: settings.setup });
    return render({ template: "in-worktree", values: {} });
  }
  const runner = await start(call, terms, { promptId });
  await project.background.until(() => runner.loop.phase.name !== "baseline" || !project.owns(runner));
  const { loop } = runner;
  const prompt = isActive(loop) && briefingOf(loop);
  return prompt ? render(prompt) : result("stopped", loop.reason);
}

async function cancelInWorktree(project: Project, sessionId: string): Promise<string> {
  const call = { project, sessionId };
  if (stopPreparing(call)) return result("cancelled");
  const loop = latestOf(liveLoops(call).filter((each) => worktreeOf(project.host, each)));
  if (loop) await relay(call, ["stop", loop.id]);
  return result(loop ? "cancelled" : "no-loop");
}

async function cancelLoop(project: Project, sessionId: string): Promise<string> {
  const loop = project.idleLoopOf(sessionId);
  if (!loop || !isLive(loop)) return cancelInWorktree(project, sessionId);
  const runner = project.open(loop.id);
  // The turn in progress is the user's, and is not interrupted.
  if (runner) runner.dispatch({ type: "stop", status: "cancelled", reason: "", interrupt: false, byUser: true });
  else project.order(loop.id, "cancel");
  return result("cancelled");
}

export async function runTool(project: Project, name: string, input: unknown, context: ToolContext): Promise<string> {
  const { id, promptId } = project.conversation(context.sessionId).state;
  if (id !== context.sessionId || promptId === undefined || senderOf(promptId)) return result("not-the-user");
  try {
    return await (name === "auto-loop" ? startLoop(project, input, context, promptId) : cancelLoop(project, id));
  } catch (error) {
    if (error instanceof Refusal) return result("refused", error.message);
    throw error;
  }
}
