export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export const KB = 1024;
export const MB = 1024 * KB;

/** A longer `setTimeout` fires at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

const UNIT_MS: Record<string, number> = { ms: 1, s: SECOND, m: MINUTE, h: HOUR, d: DAY };
const AMOUNT = String.raw`\d{1,12}(?:\.\d+)?`;
const UNITS = ["d(?:ays?)?", "h(?:(?:ou)?rs?)?", "m(?:in(?:ute)?s?)?", "s(?:ec(?:ond)?s?)?", "ms"];
const PART = `(${AMOUNT}) ?(${UNITS.join("|")})(?![a-z])`;

/**
 * Matches `90s`, `1h30m` or `10 minutes`, for use inside a case-insensitive pattern, before a space or the end.
 * Larger units come first, so `45m 3d models` is 45 minutes.
 */
export const DURATION_PATTERN = `(?=\\d)${UNITS.map((unit) => `(?:${AMOUNT} ?${unit}(?![a-z])(?: (?=\\d))?)?`).join("")}`;

/** A whole text that is a duration with units. `ms` refuses `1h30m`, and `parse-duration` finds one inside prose. */
export function parseDuration(text: string): number | undefined {
  if (!new RegExp(`^${DURATION_PATTERN}$`, "i").test(text.trim())) return undefined;
  let total = 0;
  for (const [, amount, unit = ""] of text.toLowerCase().matchAll(new RegExp(PART, "g"))) {
    total += Number(amount) * (UNIT_MS[unit === "ms" ? unit : unit.charAt(0)] ?? 0);
  }
  return Math.round(total);
}

/** A whole number, with or without thousands separators. */
export function parseCount(text: string): number | undefined {
  return /^(?:\d{1,12}|\d{1,3}(?:[,_]\d{3}){1,3})$/.test(text) ? Number(text.replace(/[,_]/g, "")) : undefined;
}

export function parseDecimal(text: string): number | undefined {
  return /^(?:\d{1,9}(?:\.\d+)?|\.\d+)$/.test(text) ? Number(text) : undefined;
}

export function parseTokens(text: string): number | undefined {
  const scale = { k: 1e3, m: 1e6, b: 1e9 }[text.slice(-1).toLowerCase()];
  if (!scale) return parseCount(text);
  const amount = parseDecimal(text.slice(0, -1));
  return amount && Math.round(amount * scale);
}

export function parseDollars(text: string): number | undefined {
  return parseDecimal(text.replace(/^\$|\$$/, ""));
}

/** The largest `parts` units, such as `1h 30m`. */
export function formatDuration(ms: number, parts = 2): string {
  if (ms > 0 && ms < SECOND) return `${Math.round(ms)}ms`;
  let left = Math.max(0, Math.round(ms / SECOND) * SECOND);
  const amounts = Object.entries({ d: DAY, h: HOUR, m: MINUTE, s: SECOND }).map(([unit, size]) => {
    const amount = Math.floor(left / size);
    left -= amount * size;
    return amount > 0 ? `${amount}${unit}` : "";
  });
  const first = Math.max(0, amounts.findIndex(Boolean));
  return (
    amounts
      .slice(first, first + parts)
      .filter(Boolean)
      .join(" ") || "0s"
  );
}

/** To the nearest second, as a running clock shows it. */
export function formatSeconds(ms: number): string {
  return formatDuration(Math.round(ms / SECOND) * SECOND);
}

/** In local time, as `14:05:09`. */
export function formatClock(at: number): string {
  return new Date(at).toTimeString().slice(0, 8);
}

/** As `12.3K`. Loading `Intl` would take a fifth of the time of `auto-loop status`. */
export function formatTokens(tokens: number): string {
  const [unit, size] = Object.entries({ B: 1e9, M: 1e6, K: 1e3 }).find(([, size]) => tokens >= size * 0.99995) ?? [
    "",
    1,
  ];
  return `${Math.round(tokens / (size / 10)) / 10}${unit}`;
}

export function formatDollars(cost: number): string {
  return `$${cost > 0 && cost < 0.01 ? Number(cost.toPrecision(2)) : cost.toFixed(2)}`;
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** One line of at most `length` characters. */
export function clip(text: string, length: number): string {
  const characters = [
    ...text
      .trimStart()
      .slice(0, length * 4)
      .replace(/\s+/g, " ")
      .trimEnd(),
  ];
  return characters.length > length ? `${characters.slice(0, length - 1).join("")}…` : characters.join("");
}

/** Ends a diff that was too long. */
export const DIFF_CUT = "\n[… diff cut …]";

export function listOf(items: string[], most = 5, longest = 80): string {
  const shown = items
    .slice(0, most)
    .map((item) => clip(item, longest))
    .join("; ");
  return items.length > most ? `${shown}; and ${items.length - most} more` : shown;
}

export function daysToMs(days: number): number {
  return Math.round(days * DAY);
}
