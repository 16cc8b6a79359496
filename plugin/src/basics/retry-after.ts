import { SECOND } from "./quantities.ts";

/** When a response's headers say to try again. They give it in milliseconds, in seconds or as a date. */
export function retryTimeIn(headers: Record<string, string> | undefined, now: number): number | undefined {
  const after = headers?.["retry-after"] ?? "";
  const wait = Number(headers?.["retry-after-ms"]) || Number(after) * SECOND || Date.parse(after) - now;
  return wait > 0 ? now + wait : undefined;
}
