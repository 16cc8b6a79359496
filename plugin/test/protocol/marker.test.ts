import { expect, test } from "vitest";
import { hasMarker } from "../../src/protocol/marker.ts";

test.each([
  [["Fine. [ALL_OK]"], "[ALL_OK]", true, true],
  [["**[ALL_OK]** \r\n", " "], "[ALL_OK]", true, true],
  [["\\[ALL\\_OK\\]"], "[ALL_OK]", true, true],
  [["I will say [ALL_OK] later"], "[ALL_OK]", false, true],
  [["[ALL_OK]", "One more thing"], "[ALL_OK]", false, true],
  [["<think>[ALL_OK]</think>"], "[ALL_OK]", false, false],
  [["_DONE_"], "DONE", true, true],
  [["NOT_DONE"], "DONE", false, true],
  [["Still going"], "***", false, false],
  [[], "DONE", false, false],
])("%j has %s at the end: %s, anywhere: %s", (replies, marker, atEnd, anywhere) => {
  expect(hasMarker(replies, marker, "assistant-end")).toBe(atEnd);
  expect(hasMarker(replies, marker, "assistant-any")).toBe(anywhere);
});
