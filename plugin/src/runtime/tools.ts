import { z } from "zod";
import { Refusal, refuseOversized } from "../basics/refusal.ts";
import { isActive, isLive, senderOf } from "../engine/loop.ts";
import { define } from "../engine/presets.ts";
import { briefingOf } from "../engine/signals/index.ts";
import { render } from "../messages/prompts.ts";
import { SCHEMAS, shapeOf } from "../options/schemas.ts";
import { goalTerms } from "../options/terms.ts";
import { validate } from "../options/validate.ts";
import { readSettings } from "../store/settings.ts";
import type { ToolContext } from "./api.ts";
import { TOOL_KEYS } from "./catalog.ts";
import { refuseSecondLoop, start } from "./commands/launch.ts";
import type { Project } from "./project.ts";

/** Stricter than what the model is shown, which is kept small. */
const startInput = z.object({ task: SCHEMAS.text, ...shapeOf(TOOL_KEYS) });

/** A rule that allows `npm *` must not allow what is chained behind npm. */
function withItsParts(command: string): string[] {
  const parts = command.split(/(?<!>)&|[;|\n`)]|[$<>]?\(/).map((part) => part.trim());
  return [command, ...parts.filter(Boolean)];
}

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
  const terms = goalTerms(task.trim(), { ...flags, verify: [...standing, ...proposed] }, settings);
  const call = { project, sessionId };
  refuseSecondLoop(call, define(terms));
  if (proposed.length > 0) await approve([...new Set(proposed.flatMap(withItsParts))]);
  const runner = await start(call, terms, { promptId });
  await project.background.until(() => runner.loop.phase.name !== "baseline" || !project.owns(runner));
  const { loop } = runner;
  const prompt = isActive(loop) && briefingOf(loop);
  return prompt ? render(prompt) : result("stopped", loop.reason);
}

function cancelLoop(project: Project, sessionId: string): string {
  const loop = project.idleLoopOf(sessionId);
  if (!loop || !isLive(loop)) return result("no-loop");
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
    return name === "auto-loop" ? await startLoop(project, input, context, promptId) : cancelLoop(project, id);
  } catch (error) {
    if (error instanceof Refusal) return result("refused", error.message);
    throw error;
  }
}
