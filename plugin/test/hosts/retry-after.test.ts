import { expect, onTestFinished, test, vi } from "vitest";
import { retryAfterMs } from "../../src/hosts/retry-after.ts";

test.each([
  [{ "retry-after": "120" }, 120_000],
  [{ "retry-after": "2", "retry-after-ms": "1500" }, 1500],
  [{ "retry-after": "Thu, 01 Jan 2026 12:20:00 GMT" }, 1_200_000],
  [{ "retry-after": "Thu, 01 Jan 2026 11:00:00 GMT" }, undefined],
  [{ "retry-after": "soon" }, undefined],
  [{}, undefined],
])("%j", (headers, wait) => {
  vi.useFakeTimers({ now: Date.parse("2026-01-01T12:00:00Z") });
  onTestFinished(() => vi.useRealTimers());
  expect(retryAfterMs(headers)).toBe(wait);
});
