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
  options: Options,
  typed: Options,
): Promise<{ options: Partial<Terms["options"]>; remarks: string[] }> {
  const { run } = call;
  const [barred, remarks]: [string[], string[]] = [[], []];
  for (const named of otherModelsOf(options)) {
    const why = run ? whyNotInRun(run, named) : await whyNotHere(call, named);
    if (!why) continue;
    if (otherModelsOf(typed).includes(named)) throw new Refusal(why);
    barred.push(named);
    remarks.push(`Left out: ${why}`);
  }
  if (otherModelsOf(options).length === 0) return { options: {}, remarks };
  const usable = (models: string[] = []): string[] => models.filter((named) => !barred.includes(named));
  const firstModel = run && [run.host, run.model].filter(Boolean).join(":");
  return { options: { fallback: usable(options.fallback), escalate: usable(options.escalate), firstModel }, remarks };
}
