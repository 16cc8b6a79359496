import { KB } from "./quantities.ts";

/** Bad input, with a message that names the cause and the fix. */
export class Refusal extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export const MAX_TEXT_BYTES = 256 * KB;

export function refuseOversized(text: string): void {
  const bytes = Buffer.byteLength(text);
  if (bytes <= MAX_TEXT_BYTES) return;
  throw new Refusal(
    `That text is ${Math.ceil(bytes / KB)} KB, and the limit is 256 KB. Put it in a file and name the file.`,
  );
}
