// What a forge's answer means, whether it came by `fetch` or through `gh`.
import { clip, MINUTE, SECOND } from "../basics/quantities.ts";
import { Refusal } from "../basics/refusal.ts";
import { retryTimeIn } from "../basics/retry-after.ts";
import { plainText } from "../system/terminal.ts";
import { ForgeOutage } from "./forge.ts";

export const REQUEST_TIMEOUT_MS = MINUTE;

export interface Answer {
  status: number;
  headers: Headers;
  body: string;
}

/** The forge has understood a request and said no, so asking again won't help. */
export class Declined extends Refusal {
  readonly status: number;

  constructor(message: string, status: number) {
    super(message);
    this.status = status;
  }
}

/** For `catch`: nothing where the forge declined, with one of these statuses if any is named. */
export function ifDeclined(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof Declined && (statuses.length === 0 || statuses.includes(error.status))) return undefined;
    throw error;
  };
}

export function jsonOf<T>({ body }: Answer): T | undefined {
  try {
    return JSON.parse(body);
  } catch {
    return undefined;
  }
}

/** The JSON of an answer that must have some. A proxy's page in its place is an outage. */
export function dataOf<T>(host: string, answer: Answer): T {
  const data = jsonOf<T>(answer);
  if (data === undefined) throw new ForgeOutage(`${host} answered with something other than JSON.`);
  return data;
}

interface Complaint {
  message?: string;
  errors?: Array<string | { message?: string }> | null;
}

/** The error for an answer that is no success. `signIn` says what to do about a token that the forge won't take. */
export function failureOf(host: string, answer: Answer, signIn: string): Error {
  const { status, headers } = answer;
  const { message, errors } = jsonOf<Complaint | null>(answer) ?? {};
  const details = [errors ?? []].flat().map((error) => (typeof error === "string" ? error : error.message));
  const said = clip(plainText([message, ...details].filter(Boolean).join(": ")), 300).replace(/\.$/, "");
  const text = `${host} answered ${status}${said && `: ${said}`}.`;
  // GitHub tells of a limit with 403, and in GraphQL with 200.
  const isLimited = status === 429 || ([200, 403].includes(status) && /rate limit/i.test(said));
  if (isLimited || status === 408 || status >= 500) return new ForgeOutage(text, retryTime(headers));
  return new Declined(status === 401 ? `${text} ${signIn}` : text, status);
}

function retryTime(headers: Headers): number | undefined {
  const reset = headers.get("x-ratelimit-remaining") === "0" && Number(headers.get("x-ratelimit-reset")) * SECOND;
  return retryTimeIn(Object.fromEntries(headers), Date.now()) ?? (reset || undefined);
}
