// Reading the value from what one run has printed.

import { addToGroup } from "../../basics/collections.ts";
import { clip } from "../../basics/quantities.ts";
import { meanOf, type Others } from "./values.ts";

export interface Printed {
  /** Absent where the output has no `METRIC` line, and none was asked for. */
  metric?: string;
  value?: number;
  others: Others;
}

/** The names go into each notice and prompt. */
const LONGEST_NAME = 60;
const MOST_OTHERS = 8;

const NUMBER = String.raw`-?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d*)\.?\d*(?<=\d)(?:e[-+]?\d+)?`;
const METRIC = new RegExp(
  String.raw`^[ \t]*METRIC[ \t]+([^=\s][^=\n]*)=[ \t]*\+?(${NUMBER}|-?(?:nan|inf|infinity)\b)?`,
  "gim",
);
/** The digits in a name, as in `p95` or `run-2`, are no value. */
const ANY_NUMBER = new RegExp(String.raw`(?<![\w.]|\w-)(${NUMBER})`, "gi");

const toNumber = (text: string | undefined): number => Number(text?.replaceAll(",", ""));

/** Several lines of one metric are samples. One that is no number spoils them all, as when a training run diverges. */
function finiteMean(samples: number[] = []): number | undefined {
  return samples.length > 0 && samples.every(Number.isFinite) ? meanOf(samples) : undefined;
}

/** The value of `wanted`. With none it is that of the last metric, and with no `METRIC` line the last number. */
export function readOutput(output: string, wanted?: string): Printed {
  const lines = [...output.matchAll(METRIC)].map(([, name = "", text]) => ({ name: clip(name, LONGEST_NAME), text }));
  // A line such as `METRIC device=cpu` is a label, unless there is nothing else.
  const last = lines.findLast(({ text }) => text) ?? lines.at(-1);
  const metric = wanted === undefined ? last?.name : clip(wanted, LONGEST_NAME);
  if (metric === undefined)
    return { value: finiteMean([toNumber([...output.matchAll(ANY_NUMBER)].at(-1)?.[1])]), others: {} };
  const samples = new Map<string, number[]>();
  for (const { name, text } of lines) addToGroup(samples, name, toNumber(text));
  const others = [...samples].flatMap(([name, each]) => {
    const value = finiteMean(each);
    return name === metric || value === undefined ? [] : [[name, value] as const];
  });
  return { metric, value: finiteMean(samples.get(metric)), others: Object.fromEntries(others.slice(0, MOST_OTHERS)) };
}
