// Whether the models that a loop names can take over where it runs.

import { Refusal } from "../../basics/refusal.ts";
import { otherModelsOf, readModel } from "../../options/models.ts";
import type { Options } from "../../options/table.ts";
import type { Terms } from "../../options/terms.ts";
import { hostOf } from "../../system/paths.ts";
import type { Call } from "./call.ts";

/** Permission rules don't carry over between hosts, so a run may change host only if it has every permission. */
export function whyNotInRun(run: Call["run"], named: string): string | undefined {
  const { host, command } = readModel(named);
  const isOtherHost = command !== undefined || (host !== undefined && host !== run?.host);
  const hasEveryPermission = run?.auto || run?.host === "pi";
  return isOtherHost && !hasEveryPermission
    ? `${named} is another host, whose own rules may allow more than this one's do. Add --auto to allow that.`
    : undefined;
}

/** These hosts tell of a tool call too late for the user's edits to be kept apart from the agent's. */
const seesCallsLate = (host: string | undefined): boolean => host === "codex" || host === "acp";

async function whyNotHere({ project: { host }, sessionId }: Call, named: string): Promise<string | undefined> {
  const { host: other, model } = readModel(named);
  if (!host.models || !model || (other && other !== hostOf(host)))
    return `A loop in this conversation can't change to ${named}. One that "auto-loop run" starts can.`;
  return (await host.models.has(sessionId, model)) ? undefined : `This host has no model "${model}" that it can use.`;
}

/**
 * Refuses a model that the user has `typed` and that can't take over. Settings serve loops of every kind, so such a
 * model from the settings is only left out, with a remark.
 */
export async function admitModels(
  call: Call,
  options: Partial<Terms["options"]>,
  typed: Options,
): Promise<{ options: Partial<Terms["options"]>; remarks: string[] }> {
  const { run } = call;
  const { fallback = [], escalate = [] } = { ...options, ...options.namedModels, ...typed };
  const all = otherModelsOf({ fallback, escalate });
  if (all.length === 0) return { options: {}, remarks: [] };
  const [barred, remarks]: [string[], string[]] = [[], []];
  for (const named of all) {
    const why = run ? whyNotInRun(run, named) : await whyNotHere(call, named);
    if (why && otherModelsOf(typed).includes(named)) throw new Refusal(why);
    if (why) {
      barred.push(named);
      remarks.push(`Left out: ${why}`);
    } else if (seesCallsLate(readModel(named).host) && !seesCallsLate(run?.host))
      remarks.push(
        `While ${named} has a turn, any change to the loop's files counts as the agent's, even one of yours.`,
      );
  }
  const usable = (models: string[]): string[] => models.filter((named) => !barred.includes(named));
  const firstModel = run && [run.host, run.model].filter(Boolean).join(":");
  const namedModels = barred.length > 0 ? { fallback, escalate } : undefined;
  return { options: { fallback: usable(fallback), escalate: usable(escalate), firstModel, namedModels }, remarks };
}
