import { expect, test } from "vitest";
import {
  clip,
  formatDollars,
  formatDuration,
  formatTokens,
  parseDuration,
  parseTokens,
} from "../../src/basics/quantities.ts";

test.each([
  [parseDuration, "1d 2h 3m 4s 5ms", 93_784_005],
  [parseDuration, "1.5 Hours", 5_400_000],
  [parseDuration, "", undefined],
  [parseDuration, "5", undefined],
  [parseDuration, "-5m", undefined],
  [parseDuration, "5 months", undefined],
  [parseDuration, "wait 5m", undefined],
  [parseTokens, "1.5k", 1500],
  [parseTokens, "500,000", 500_000],
  [parseTokens, "1,5M", undefined],
  [formatDuration, 5_430_000, "1h 30m"],
  [formatDuration, 59_600, "1m"],
  [formatDuration, -1, "0s"],
  [formatDollars, 0.0042, "$0.0042"],
])("%o turns %j into %j", (convert, input, output) => {
  expect(convert(input)).toBe(output);
});

test("clip gives one line and splits no character", () => {
  expect(clip("a\n🙂🙂🙂🙂", 4)).toBe("a 🙂…");
});

test("tokens are shortened as Intl would", () => {
  const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
  const counts = [0, 999, 1000, 1049, 1050, 12_345, 999_949, 999_950, 2_500_000, 3e9];
  expect(counts.map(formatTokens)).toEqual(counts.map((count) => compact.format(count)));
});
