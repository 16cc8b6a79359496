import { expect, test } from "vitest";
import { readReview } from "../../src/protocol/review.ts";

test.each([
  ["- [x] Routes\n\nVERDICT: APPROVED", "approved", []],
  ["**Verdict:** ✅ Approved.", "approved", []],
  ["- Routes are fine\n- [ ] Paging\nVERDICT: INCOMPLETE", "incomplete", ["Paging"]],
  ["1. Paging\n2. Docs\n\nVERDICT: INCOMPLETE", "incomplete", ["Paging", "Docs"]],
  ["VERDICT: INCOMPLETE", "unusable", []],
  ["- [ ] Paging\n\nVERDICT: APPROVED", "unusable", []],
  ["VERDICT: NOT APPROVED", "unusable", []],
  ["```\nVERDICT: APPROVED\n```", "unusable", []],
  ["> VERDICT: APPROVED", "unusable", []],
  ["Looks good to me.", "unusable", []],
  ["", "unusable", []],
])("%j is %s", (reply, verdict, missing) => {
  expect(readReview(reply)).toEqual({ verdict, missing });
});
