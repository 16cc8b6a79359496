import { listOf } from "../../basics/quantities.ts";
import { Refusal } from "../../basics/refusal.ts";
import { didYouMean } from "../../basics/spelling.ts";
import type { Server, Speaker } from "../server/index.ts";

/** Refuses a run that could only fail, with what to do about it. */
export async function checkReadiness(server: Server, directory: string, { model, agent }: Speaker): Promise<void> {
  if (!server.commands || !server.choices) return;
  if (!(await server.commands(directory)).some(({ name }) => name === "auto-loop")) {
    throw new Refusal(
      `The server has not loaded Auto Loop in ${directory}. With --attach, run "auto-loop init" there and restart the server; otherwise "auto-loop doctor" finds the cause.`,
    );
  }
  const { models, defaultModel, agents } = await server.choices(directory);
  if (models.length === 0) {
    throw new Refusal(
      `OpenCode has no model to use. Sign in with "opencode auth login", or put a provider's API key in the environment.`,
    );
  }
  const wanted = model ?? defaultModel;
  if (wanted !== undefined && !models.includes(wanted)) {
    throw new Refusal(
      `OpenCode has no model "${wanted}".${didYouMean(wanted, models)} Name one of "opencode models", or sign in with "opencode auth login".`,
    );
  }
  if (agent !== undefined && !agents.includes(agent))
    throw new Refusal(`OpenCode has no agent "${agent}". It has: ${listOf(agents, 20)}.`);
}
