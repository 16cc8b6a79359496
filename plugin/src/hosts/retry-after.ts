import { SECOND } from "../basics/quantities.ts";

/** The wait that a provider's response asks for: in milliseconds, in seconds or as a date. */
export function retryAfterMs(headers: Record<string, string> = {}): number | undefined {
  const after = headers["retry-after"] ?? "";
  const asked = Number(headers["retry-after-ms"]) || Number(after) * SECOND || Date.parse(after) - Date.now();
  return asked > 0 ? asked : undefined;
}
