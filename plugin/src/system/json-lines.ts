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

/** Only a line feed ends a line. `readline` also splits at U+2028 and U+2029, which JSON leaves unescaped. */
export function onLines(input: Readable, hear: (line: string) => void): void {
  let rest = "";
  input
    .setEncoding("utf8")
    .on("data", (text: string) => {
      const lines = text.split("\n");
      lines[0] = rest + lines[0];
      rest = lines.pop() ?? "";
      for (const line of lines) hear(line);
    })
    .on("end", () => rest && hear(rest));
}

/** Hears each object that stands on a line of its own, after `prefix`. */
export function onObjects<T>(input: Readable, hear: (object: T) => void, prefix = ""): void {
  input.on("error", () => {});
  onLines(input, (line) => {
    const [object] = line.startsWith(prefix) ? objectsIn<T>([line.slice(prefix.length)]) : [];
    if (object) hear(object);
  });
}
