import { Cron } from "croner";
import { messageOf, Refusal } from "../basics/refusal.ts";

export interface Calendar {
  cron: string;
  label: string;
}

const WEEK = ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"];
const DAYS: Record<string, string> = {
  day: "*",
  weekday: "1-5",
  weekend: "0,6",
  ...Object.fromEntries(WEEK.flatMap((day, index) => [day, day.slice(0, 3)].map((name) => [name, `${index}`]))),
};
const DAY = `(?:${Object.keys(DAYS).join("|")})s?`;
const TIME = String.raw`noon|midnight|\d{1,2}(?:[:.]\d\d)? ?(?:[ap]\.?m)?`;
const EVERY = `every (${DAY}(?:(?:,? and |, ?)${DAY})*) at (${TIME})`;
const LEADING = new RegExp(String.raw`^${EVERY}[.,:]?(?:\s|$)`, "i");
const TRAILING = new RegExp(String.raw`\s${EVERY}\.?$`, "i");

/** The first slot after `after`, in local time. */
export function nextSlot(cron: string, after: number): number | undefined {
  return new Cron(cron).nextRun(new Date(after))?.getTime();
}

export function fromCron(cron: string): Calendar {
  const example = 'For example: --cron "0 9 * * 1-5"';
  // croner would take a date as a one-off run.
  if (cron.includes(":")) throw new Refusal(`"${cron}" is not a cron pattern. ${example}`);
  try {
    nextSlot(cron, 0);
  } catch (error) {
    throw new Refusal(`"${cron}" is not a cron pattern (${messageOf(error).replace(/^\w+: /, "")}). ${example}`);
  }
  return { cron, label: `cron ${cron}` };
}

export function fromTimeOfDay(time: string, days = "day"): Calendar {
  const spelled = time.toLowerCase().replace("noon", "12pm").replace("midnight", "12am");
  const [, hours, minutes = "00", half] = spelled.match(/^(\d{1,2})(?:[:.]([0-5]\d))? ?(?:([ap])\.?m\.?)?$/) ?? [];
  const written = Number(hours);
  if (!(half ? written >= 1 && written <= 12 : written <= 23)) {
    throw new Refusal(`"${time}" is not a time of day. Write it as 09:00, 21:30 or 9am.`);
  }
  const hour = half ? (written % 12) + (half === "p" ? 12 : 0) : written;
  const fields = days
    .toLowerCase()
    .split(/,? and |, ?/)
    .map((day) => DAYS[day.replace(/s$/, "")]);
  return {
    cron: `${Number(minutes)} ${hour} * * ${fields.includes("*") ? "*" : fields.join(",")}`,
    label: `every ${days.toLowerCase()} at ${`${hour}`.padStart(2, "0")}:${minutes}`,
  };
}

/** Splits off an `every weekday at 9am` that opens or closes the text. */
export function takeCalendar(text: string): { calendar: Calendar; rest: string } | undefined {
  const pattern = LEADING.test(text) ? LEADING : TRAILING;
  const match = text.match(pattern);
  if (!match) return undefined;
  return { calendar: fromTimeOfDay(match[2] ?? "", match[1]), rest: text.replace(pattern, "").trim() };
}
