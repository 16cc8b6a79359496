import { expect, test } from "vitest";
import { readReplies } from "../../src/protocol/turn.ts";

test.for([
  ["EXPLANATION: the limit is 5 now.", ["the limit is 5 now."]],
  ["- **Explanation:** `max_size` is gone", ["`max_size` is gone"]],
  ["## EXPLANATION:\n\nIt tested the old name.", ["It tested the old name."]],
  ["EXPLANATION:\nSTATUS: COMPLETE", []],
  ["I updated calc.test.js because the limit changed.", []],
  ["```\nEXPLANATION: an example\n```", []],
  ["<think>\nEXPLANATION: say something\n</think>", []],
])("%j explains %j", ([reply, said]) => {
  expect(readReplies([reply]).explanations).toEqual(said);
});
