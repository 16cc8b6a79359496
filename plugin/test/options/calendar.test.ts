import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { fromTimeOfDay, nextSlot } from "../../src/options/calendar.ts";

beforeAll(() => void vi.stubEnv("TZ", "America/New_York"));
afterAll(() => void vi.unstubAllEnvs());

// The clocks go forward on 8 March 2026 at 02:00, and back on 1 November at 02:00.
test.each([
  ["keeps 9:00 in spring", "9am", "day", "2026-03-07T09:00-05:00", "2026-03-08T09:00-04:00"],
  ["keeps 9:00 in autumn", "9am", "day", "2026-10-31T09:00-04:00", "2026-11-01T09:00-05:00"],
  ["runs a skipped time as the gap ends", "2:30", "day", "2026-03-07T02:30-05:00", "2026-03-08T03:00-04:00"],
  ["returns to a skipped time", "2:30", "day", "2026-03-08T03:00-04:00", "2026-03-09T02:30-04:00"],
  ["runs a repeated time", "1:30", "day", "2026-10-31T01:30-04:00", "2026-11-01T01:30-04:00"],
  ["runs a repeated time once", "1:30", "day", "2026-11-01T01:30-04:00", "2026-11-02T01:30-05:00"],
  ["passes over the weekend", "9am", "weekday", "2026-03-06T09:00-05:00", "2026-03-09T09:00-04:00"],
])("a calendar %s", (_, time, days, after, slot) => {
  expect(new Date(nextSlot(fromTimeOfDay(time, days).cron, Date.parse(after)))).toEqual(new Date(slot));
});

test.each(["2026-03-08T00:00-05:00", "2026-11-01T00:00-04:00"])("no slot lies in the past on %s", (midnight) => {
  for (const cron of ["30 1 * * *", "30 2 * * *", "*/15 * * * *"]) {
    for (let minutes = 0; minutes < 240; minutes += 10) {
      const now = Date.parse(midnight) + minutes * 60_000;
      expect(nextSlot(cron, now), `${cron} after ${minutes} minutes`).toBeGreaterThan(now);
    }
  }
});

test("a day that never comes has no slot", () => {
  expect(nextSlot("0 9 30 2 *", 0)).toBeUndefined();
});
