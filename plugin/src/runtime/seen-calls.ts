import { addIfNew } from "../basics/collections.ts";
import type { ToolCall } from "../conversation/events.ts";
import { digest } from "../system/text.ts";

/** Arguments in which the agent only talks about a call. */
const COMMENTARY = new Set(["description", "timeout"]);
/** Clock times, dates, lengths of time and timestamps. */
const TIMES =
  /\d{4}-\d\d-\d\d|\d\d?:\d\d(?::\d\d)?(?:[.,]\d+)?|\b\d{10,19}(?:\.\d+)?\b|(?:[\d.]{1,20} ?(?:[nµum]?s|secs?|seconds?|m|mins?|minutes?|h|hours?)(?![a-z]))+|(?:duration|elapsed|time)\w{0,8}\W{1,3}[\d.]+/gi;
const COMPARED_CHARACTERS = 100_000;

/** Tool calls and their results, over a turn or over a loop. */
export class SeenCalls {
  readonly #seen = new Set<string>();

  /** True if the call is progress: a new one that works, or an old one with a new result, whether it works or not. */
  add({ name, input, output = "", ok, edited }: ToolCall): boolean {
    const key = digest(JSON.stringify([name, input], (key, value) => (COMMENTARY.has(key) ? undefined : value)));
    const isNewCall = addIfNew(this.#seen, key);
    // An edit tool only says "created" or "updated", which is no news.
    const result = ok && edited.length > 0 ? "edited" : output.slice(-COMPARED_CHARACTERS).replace(TIMES, "");
    const isNewResult = addIfNew(this.#seen, digest(key + result));
    return isNewCall ? ok : isNewResult;
  }
}
