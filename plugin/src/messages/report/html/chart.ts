import { formatDollars, formatTokens } from "../../../basics/quantities.ts";
import { meanOf, type Standing } from "../../../proofs/measure/values.ts";
import { formatValue } from "../../../proofs/measure/words.ts";
import { passed } from "../../../proofs/results.ts";
import type { Summary } from "../summary.ts";

const HEIGHT = 100;
const MOST_TICKS = 8;
const MOST_LABELS = 6;

/** One row of the chart, as SVG paths in which a column is one unit wide. Column 0 is the loop's start. */
interface Strip {
  name: string;
  title: string;
  top: string;
  bottom: string;
  shapes: { name: string; path: string }[];
  /** In percent of the width and the height. */
  labels?: { text: string; at: number; top: number }[];
}

interface Chart {
  columns: number;
  strips: Strip[];
  /** `at` is in percent of the width. */
  ticks: { label: string; at: number }[];
}

const largest = (values: number[]): number => values.reduce((most, value) => Math.max(most, value), 0);

/** A bar for each value. Many bars touch, since gaps thinner than a pixel would only shimmer. */
function bars(values: number[], top: number, floor = HEIGHT, height = HEIGHT): string {
  const width = values.length > 100 ? 1 : 0.7;
  const bar = (value: number, column: number): string =>
    `M${column + (1 - width) / 2} ${floor}v${-((value / top) * height).toFixed(1)}h${width}V${floor}z`;
  return values.map((value, column) => (value > 0 ? bar(value, column) : "")).join("");
}

function stepsStrip({ iterations }: Summary): Strip | undefined {
  const done = [0, ...iterations.map(({ stepsDone }) => stepsDone)];
  const known = [0, ...iterations.map(({ stepsDone, stepsOpen }) => stepsDone + stepsOpen)];
  const top = largest(known);
  if (top === 0) return undefined;
  const shapes = [
    { name: "known", path: bars(known, top) },
    { name: "done", path: bars(done, top) },
  ];
  return { name: "steps", title: "Steps done, of those listed", top: `${top}`, bottom: "0", shapes };
}

/** In tokens for a model with no price. */
function costStrip({ iterations }: Summary): Strip | undefined {
  const priced = iterations.some(({ usage }) => usage.cost > 0);
  const spent = [0, ...iterations.map(({ usage }) => (priced ? usage.cost : usage.tokens))];
  const top = largest(spent);
  if (top === 0) return undefined;
  return {
    name: "cost",
    title: priced ? "Cost of each iteration" : "Tokens of each iteration",
    top: priced ? formatDollars(top) : formatTokens(top),
    bottom: "0",
    shapes: [{ name: "spent", path: bars(spent, top) }],
  };
}

/** Passes lie above failures, so that colour is not all that tells them apart. */
function checksStrip({ baseline, iterations }: Summary): Strip | undefined {
  const runs = [baseline, ...iterations.map(({ checks }) => checks)];
  if (runs.every((checks) => checks.length === 0)) return undefined;
  const lane = (passing: boolean): number[] =>
    runs.map((checks) => Number(checks.length > 0 && checks.every(passed) === passing));
  const shapes = [
    { name: "passed", path: bars(lane(true), 1, 40, 30) },
    { name: "failed", path: bars(lane(false), 1, 90, 30) },
  ];
  return { name: "checks", title: "Checks, where they ran", top: "pass", bottom: "fail", shapes };
}

/** Points, since the length of a bar would mislead on a scale that does not start at 0. */
function valueStrip({ iterations }: Summary, standing?: Standing): Strip | undefined {
  if (!standing) return undefined;
  const tries = [{ value: meanOf(standing.start), kept: true }, ...iterations.map(({ settled }) => settled)];
  const points = tries.flatMap((each, column) =>
    each?.value === undefined ? [] : { value: each.value, kept: each.kept, x: column + 0.5 },
  );
  const values = points.map(({ value }) => value);
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const margin = (most - least) / 4 || 1;
  const [bottom, top] = [least - margin / 2, most + margin];
  const heightOf = (value: number): number => Number((((top - value) / (top - bottom)) * HEIGHT).toFixed(1));
  const dots = (some: typeof points): string => some.map(({ x, value }) => `M${x} ${heightOf(value)}h0`).join("");
  const [kept, takenBack] = [points.filter(({ kept }) => kept), points.filter(({ kept }) => !kept)];
  const steps = kept.map(({ x, value }, index) => `${index === 0 ? `M${x} ` : `H${x}V`}${heightOf(value)}`);
  // Where the values would run into each other, the best and the start go first.
  const labelled: typeof points = [];
  for (const point of [...kept.slice(-1), ...kept, ...takenBack])
    if (labelled.every(({ x }) => Math.abs(x - point.x) >= tries.length / (MOST_LABELS + 1))) labelled.push(point);
  return {
    name: "values",
    title: `The ${standing.metric ?? "value"} of each idea, and a line of the best so far. Grey ones were taken back.`,
    // The points carry their own values.
    top: "",
    bottom: "",
    shapes: [
      { name: "best", path: `${steps.join("")}H${tries.length}` },
      { name: "taken-back", path: dots(takenBack) },
      { name: "kept", path: dots(kept) },
    ],
    labels: labelled.map(({ x, value }) => ({
      text: formatValue(value),
      at: Number(((x / tries.length) * 100).toFixed(2)),
      top: heightOf(value),
    })),
  };
}

export function chartOf(summary: Summary, standing?: Standing): Chart | undefined {
  const strips = [
    valueStrip(summary, standing) ?? stepsStrip(summary),
    costStrip(summary),
    checksStrip(summary),
  ].flatMap((strip) => (strip ? { labels: [], ...strip } : []));
  if (summary.iterations.length === 0 || strips.length === 0) return undefined;
  const labels = ["start", ...summary.iterations.map(({ iteration }) => `${iteration}`)];
  const least = summary.iterations.length / MOST_TICKS;
  const magnitude = 10 ** Math.max(0, Math.floor(Math.log10(least)));
  const stride = magnitude * ([1, 2, 5].find((factor) => factor * magnitude >= least) ?? 10);
  const ticks = labels.flatMap((label, column) =>
    column % stride === 0 ? { label, at: Number((((column + 0.5) / labels.length) * 100).toFixed(2)) } : [],
  );
  return { columns: labels.length, strips, ticks };
}
