// Telling a gain from noise and from drift.

export interface Measure {
  command: string;
  /** The name on its `METRIC` line. A bare number has none. */
  metric?: string;
  /** 1 to maximize, and -1 to minimize. */
  direction: 1 | -1;
  target?: number;
  /** Whether a noisy gain has to hold in turn with the best state. */
  confirms: boolean;
  timeoutMs: number;
  /** Globs of files that belong to the measurement, or with `!` that don't. */
  tests: string[];
}

/** The metrics that are printed beside the one that counts. */
export type Others = Record<string, number>;

/** The runs of one state of the files. Each gives one sample, as the lines of one run share that run's luck. */
export interface Reading {
  samples: number[];
  metric?: string;
  others?: Others;
  /** How far somebody else's changes have moved the value since the best was measured. */
  drift?: number;
}

/** `start` and `best` are the samples of those two states. */
export interface Standing {
  start: number[];
  best: number[];
  /** How much of the way from `start` to `best` came from changes that are not the loop's. */
  drift?: number;
  metric?: string;
  /** Absent in a record from before metrics had names, until its next measurement. */
  others?: { start: Others; best: Others };
}

/** Two runs in scratch copies, one straight after the other. */
export interface Pair {
  best: number;
  idea: number;
}

type Aim = Pick<Measure, "direction">;

/** This many equal values at the start mean that the measure has no noise. */
const EXACT_AFTER = 5;
const SAMPLES = 8;
/** In standard errors. Noise gets this far about 3 times in 1,000 with 8 samples a side, and 7 times with 8 pairs. */
const CLEAR_GAIN = 3.3;

const isExact = (samples: number[]): boolean => samples.every((value) => value === samples[0]);
const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

const isNoisy = ({ start }: Standing): boolean => !isExact(start);

export function meanOf(samples: number[]): number {
  return isExact(samples) ? (samples[0] ?? 0) : sum(samples) / samples.length;
}

function varianceOfMean(samples: number[]): number {
  const mean = meanOf(samples);
  return sum(samples.map((value) => (value - mean) ** 2)) / Math.max(1, samples.length * (samples.length - 1));
}

export function withBest<Base extends Standing>(standing: Base, reading: Reading): Base {
  const { samples: best, metric, others = {} } = reading;
  const drift = (standing.drift ?? 0) + (reading.drift ?? 0) || undefined;
  return { ...standing, best, drift, metric, others: { start: standing.others?.start ?? {}, best: others } };
}

/** Two runs that show no lead at all are enough to give up on. */
const isUndecided = (runs: number, lead: number): boolean => runs < 2 || (runs < SAMPLES && lead > 0);

/** Whether more runs could change what the samples say. With no `standing` they are those of the start. */
export function wantsAnother(samples: number[], { direction }: Aim, standing?: Standing): boolean {
  if (!standing) return samples.length < (isExact(samples) ? EXACT_AFTER : SAMPLES);
  if (!isNoisy(standing)) return samples.length === 0;
  return isUndecided(samples.length, direction * (meanOf(samples) - meanOf(standing.best)));
}

/** Welch's test against the best so far. */
export function isGain(samples: number[], { direction }: Aim, { best }: Standing): boolean {
  const error = Math.sqrt(varianceOfMean(samples) + varianceOfMean(best));
  return direction * (meanOf(samples) - meanOf(best)) > CLEAR_GAIN * error;
}

/** The best value is from a while ago, and a noisy one may have drifted since. */
export function needsConfirming(
  samples: number[],
  spec: Aim & Pick<Measure, "confirms">,
  standing: Standing,
  mayBeOthers = false,
): boolean {
  return spec.confirms && (mayBeOthers || isNoisy(standing)) && isGain(samples, spec, standing);
}

const leadsOf = (pairs: Pair[], { direction }: Aim): number[] =>
  pairs.map(({ best, idea }) => direction * (idea - best));

export function wantsAnotherPair(pairs: Pair[], aim: Aim): boolean {
  return isUndecided(pairs.length, meanOf(leadsOf(pairs, aim)));
}

/** A paired test, in which whatever the machine does to both runs of a pair cancels out. */
export function isConfirmed(pairs: Pair[], aim: Aim): boolean {
  const leads = leadsOf(pairs, aim);
  return meanOf(leads) > CLEAR_GAIN * Math.sqrt(varianceOfMean(leads));
}

export function reachesTarget(measure: Measure | undefined, samples: number[] | undefined): boolean {
  return measure?.target !== undefined && !!samples && measure.direction * (meanOf(samples) - measure.target) >= 0;
}
