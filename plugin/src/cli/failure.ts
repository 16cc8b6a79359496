import { EXIT_CODES, USAGE_EXIT_CODE } from "../loop/state.ts";
import { Refusal } from "../syntax/refusal.ts";

export function exitCodeOfFailure(error: unknown): number {
  return error instanceof Refusal ? USAGE_EXIT_CODE : EXIT_CODES.error;
}
