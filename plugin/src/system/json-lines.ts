import { createInterface } from "node:readline";
import type { Readable } from "node:stream";

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The objects among these lines. A line may be torn by a crash, or come from a wrapper script. */
export function objectsIn<T>(lines: string[]): T[] {
  return lines.map(parse).filter((value): value is T => typeof value === "object" && value !== null);
}

/** Hears each object that stands on a line of its own, after `prefix`. */
export function onObjects<T>(input: Readable, hear: (object: T) => void, prefix = ""): void {
  createInterface({ input })
    .on("error", () => {})
    .on("line", (line) => {
      const [object] = line.startsWith(prefix) ? objectsIn<T>([line.slice(prefix.length)]) : [];
      if (object) hear(object);
    });
}
