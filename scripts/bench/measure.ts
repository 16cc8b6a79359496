import { getHeapStatistics, setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

export interface Figure {
  name: string;
  value: string;
  target?: string;
  met?: boolean;
}

export function median(values: number[]): number {
  const sorted = values.toSorted((one, other) => one - other);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

export async function timed(work: () => unknown): Promise<number> {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

export const ms = (time: number): string => `${time.toFixed(time < 10 ? 1 : 0)} ms`;

export function atMost(
  name: string,
  value: number,
  limit: number,
  format: (value: number) => string,
  detail = "",
): Figure {
  return { name, value: `${format(value)}${detail && ` (${detail})`}`, target: format(limit), met: value <= limit };
}

export const times = (ratio: number): string => `${ratio.toFixed(2)} ×`;

const PROSE = "I moved the **layout** to `page.tsx`, and its tests pass as they did before the change.\n\n".repeat(21);

/** A reply of 2 KB as agents write them: the step just done, and a few that are open. */
export function reply(turn: number): string {
  const open = [1, 2, 3].map((ahead) => `- [ ] Port the page number ${turn + ahead}`).join("\n");
  return `${PROSE}## Completed\n- [x] Port the page number ${turn}\n\n## Next Steps\n${open}\n\nSTATUS: IN_PROGRESS`;
}

/** After a full collection. */
export function heapInUse(): number {
  setFlagsFromString("--expose-gc");
  runInNewContext("gc")();
  return getHeapStatistics().used_heap_size;
}
