import { readAboutTests, readAnswer, readExplanations, readSubject } from "./explanation.ts";
import { withoutReasoning } from "./lines.ts";
import { readLines } from "./markdown.ts";
import { parsable, readReply, readWithPromise, type TurnReading } from "./reply.ts";
import { readSteering } from "./steering.ts";

/** All that a turn's replies say. `promise` is the user's own wording of the completion tag. */
export function readReplies(all: string[], promise?: string): TurnReading {
  const { replies, oversized } = parsable(all);
  const parsed = replies.map((reply) => readLines(withoutReasoning(reply)));
  return {
    readings: parsed.map((lines) => (promise ? readWithPromise(lines, promise) : readReply(lines))),
    oversized,
    explanations: parsed.flatMap(readExplanations),
    subject: parsed.map(readSubject).findLast(Boolean),
    answer: readAnswer(parsed.flat()),
    ...readAboutTests(parsed.flat()),
    steering: readSteering(parsed.flat()),
  };
}
