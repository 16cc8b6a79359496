import { Refusal } from "../basics/refusal.ts";
import { EXIT_CODES, USAGE_EXIT_CODE } from "../engine/status.ts";

export function exitCodeOfFailure(error: unknown): number {
  return error instanceof Refusal ? USAGE_EXIT_CODE : EXIT_CODES.error;
}
