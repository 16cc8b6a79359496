import { expect, test } from "vitest";
import { retryTimeIn } from "../../src/basics/retry-after.ts";

const NOW = Date.parse("2026-01-01T12:00:00Z");

test.each([
  [{ "retry-after": "120" }, NOW + 120_000],
  [{ "retry-after": "2", "retry-after-ms": "1500" }, NOW + 1500],
  [{ "retry-after": "Thu, 01 Jan 2026 12:20:00 GMT" }, NOW + 1_200_000],
  [{ "retry-after": "Thu, 01 Jan 2026 11:00:00 GMT" }, undefined],
  [{ "retry-after": "soon" }, undefined],
  [{}, undefined],
])("%j", (headers, time) => {
  expect(retryTimeIn(headers, NOW)).toBe(time);
});
