// Reading a measurement, and telling a gain from noise.

export interface Measure {
  command: string;
  /** 1 to maximize, and -1 to minimize. */
  direction: 1 | -1;
  target?: number;
  timeoutMs: number;
  /** Globs of files that belong to the measurement, or with `!` that don't. */
  tests: string[];
}

/** Each is all the measurements of one state of the files. */
export interface Standing {
  start: number[];
  best: number[];
}

/** This many equal values at the start mean that the measure has no noise. */
const EXACT_AFTER = 5;
const SAMPLES = 8;
/** In standard errors. With 8 samples a side, noise gets this far about 3 times in 1,000. */
const CLEAR_GAIN = 3.3;

const NUMBER = String.raw`-?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d*)\.?\d*(?<=\d)(?:e[-+]?\d+)?`;
const METRIC = new RegExp(String.raw`^[ \t]*METRIC[ \t]+[^=\n]+=[ \t]*\+?(${NUMBER})`, "gim");
/** The digits in a name, as in `p95` or `run-2`, are no value. */
const ANY_NUMBER = new RegExp(String.raw`(?<![\w.]|\w-)(${NUMBER})`, "gi");

/** The last `METRIC name=value` line, or else the last number. */
export function readValue(output: string): number | undefined {
  const [last] = [METRIC, ANY_NUMBER].flatMap((pattern) => [...output.matchAll(pattern)].at(-1)?.[1] ?? []);
  const value = Number(last?.replaceAll(",", ""));
  return Number.isFinite(value) ? value : undefined;
}

const isExact = (samples: number[]): boolean => samples.every((value) => value === samples[0]);
const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

export function meanOf(samples: number[]): number {
  return isExact(samples) ? (samples[0] ?? 0) : sum(samples) / samples.length;
}

function varianceOfMean(samples: number[]): number {
  const mean = meanOf(samples);
  return sum(samples.map((value) => (value - mean) ** 2)) / Math.max(1, samples.length * (samples.length - 1));
}

/** Whether more runs could change what the samples say. With no `standing` they are those of the start. */
export function wantsAnother(
  samples: number[],
  { direction }: Pick<Measure, "direction">,
  standing?: Standing,
): boolean {
  if (!standing) return samples.length < (isExact(samples) ? EXACT_AFTER : SAMPLES);
  if (isExact(standing.start)) return samples.length === 0;
  const isHopeless = samples.length >= 2 && direction * (meanOf(samples) - meanOf(standing.best)) <= 0;
  return samples.length < SAMPLES && !isHopeless;
}

/** Welch's test against the best so far. */
export function isGain(samples: number[], { direction }: Pick<Measure, "direction">, { best }: Standing): boolean {
  const error = Math.sqrt(varianceOfMean(samples) + varianceOfMean(best));
  return direction * (meanOf(samples) - meanOf(best)) > CLEAR_GAIN * error;
}

export function reachesTarget(measure: Measure | undefined, samples: number[] | undefined): boolean {
  return measure?.target !== undefined && !!samples && measure.direction * (meanOf(samples) - measure.target) >= 0;
}

export function formatValue(value: number): string {
  return `${Math.abs(value) >= 10_000 ? Math.round(value) : Number(value.toPrecision(5))}`;
}

/** As `412 → 268 (−35%)`. */
export function describeGain({ start, best }: Standing): string {
  const [from, to] = [meanOf(start), meanOf(best)];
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
