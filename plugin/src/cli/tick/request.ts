import { daysToMs, formatDuration, parseDuration, SECOND } from "../../basics/quantities.ts";
import { Refusal, refuseOversized } from "../../basics/refusal.ts";
import { DEFAULTS } from "../../options/table.ts";

export interface TickOptions {
  name?: string;
  once?: boolean;
  for?: string;
  stop?: boolean;
  list?: boolean;
}

export interface Ticking {
  type: "start";
  name: string;
  prompt: string;
  intervalMs: number;
  durationMs: number;
  once: boolean;
}

type TickRequest = Ticking | { type: "stop"; name: string } | { type: "list" };

const EXAMPLE = 'For example: auto-loop tick 5m --name check-deploy "Check the deploy"';

/** Agents put the name into a pattern, so it holds nothing that needs escaping. */
function readName(name: string | undefined): string {
  if (name === undefined) throw new Refusal(`A tick needs --name. ${EXAMPLE}`);
  if (/^[a-z0-9][a-z0-9_-]{0,63}$/.test(name)) return name;
  throw new Refusal("--name takes up to 64 lower-case letters, digits, - and _, such as check-deploy.");
}

function readTime(what: string, written: string): number {
  const ms = parseDuration(written);
  if (ms === undefined) throw new Refusal(`${what} needs a time with its unit, such as 5m, not "${written}".`);
  if (ms < SECOND) throw new Refusal(`${what} ${written} is too short. The shortest is 1s.`);
  return ms;
}

export function readRequest(interval: string | undefined, prompt: string, options: TickOptions): TickRequest {
  if (options.list) {
    if (interval || Object.keys(options).length > 1) throw new Refusal("--list takes nothing else.");
    return { type: "list" };
  }
  if (options.stop) {
    if (options.name === undefined && (!interval || prompt))
      throw new Refusal("--stop needs the tick's name: auto-loop tick --stop --name check-deploy");
    return { type: "stop", name: readName(options.name ?? interval) };
  }
  if (!interval) throw new Refusal(`A tick needs an interval. ${EXAMPLE}`);
  const intervalMs = readTime("The interval", interval);
  const name = readName(options.name);
  if (!prompt.trim()) throw new Refusal(`A tick needs a prompt. ${EXAMPLE}`);
  refuseOversized(prompt);
  const durationMs = options.for === undefined ? daysToMs(DEFAULTS.expiryDays) : readTime("--for", options.for);
  if (intervalMs > durationMs)
    throw new Refusal(`The tick would end after ${formatDuration(durationMs)}, before its first wake. Raise --for.`);
  return { type: "start", name, prompt, intervalMs, durationMs, once: Boolean(options.once) };
}
