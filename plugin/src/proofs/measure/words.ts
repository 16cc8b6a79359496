// How values read in notices, reports and prompts.

import { meanOf, type Others, type Standing } from "./values.ts";

export function formatValue(value: number): string {
  return `${Math.abs(value) >= 10_000 ? Math.round(value) : Number(value.toPrecision(5))}`;
}

/** As `412 → 268 (−35%)`. */
export function describeChange(from: number, to: number): string {
  if (from === to) return `still ${formatValue(from)}`;
  const percent = (100 * Math.abs(to - from)) / Math.abs(from);
  // "−100%" would say that nothing is left.
  const rounded =
    percent > 99 && percent < 100
      ? Math.floor(percent * 10) / 10
      : percent < 10
        ? Number(percent.toPrecision(2))
        : Math.round(percent);
  const share = from === 0 ? "" : ` (${to < from ? "−" : "+"}${rounded}%)`;
  return `${formatValue(from)} → ${formatValue(to)}${share}`;
}

const named = (metric: string | undefined, text: string): string => (metric ? `${metric} ${text}` : text);
const beside = (text: string, others: string[]): string =>
  others.length > 0 ? `${text}, beside ${others.join(", ")}` : text;

/** As `time_ms 412 → 268 (−35%)`. */
export function describeGain({ metric, start, best, drift }: Standing): string {
  const ofOthers = drift ? `, of which ${drift < 0 ? "−" : "+"}${formatValue(Math.abs(drift))} is not the loop's` : "";
  return named(metric, describeChange(meanOf(start), meanOf(best))) + ofOthers;
}

/** The gain, and what has become of the other metrics meanwhile. */
export function describeStanding(standing: Standing): string {
  const atStart = new Map(Object.entries(standing.others?.start ?? {}));
  const others = Object.entries(standing.others?.best ?? {}).map(([name, to]) => {
    const from = atStart.get(name);
    return named(name, from === undefined ? formatValue(to) : describeChange(from, to));
  });
  return beside(describeGain(standing), others);
}

/** What was measured of one state of the files, as `time_ms 268, beside size_kb 12`. */
export function describeValue(measured: { value?: number; metric?: string; others?: Others }): string | undefined {
  const { value, metric, others = {} } = measured;
  if (value === undefined) return undefined;
  return beside(
    named(metric, formatValue(value)),
    Object.entries(others).map(([name, each]) => named(name, formatValue(each))),
  );
}
