import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { clip, SECOND } from "../basics/quantities.ts";
import { messageOf } from "../basics/refusal.ts";
import { plainText } from "./terminal.ts";
import { firstBytes } from "./utf8.ts";

export interface Message {
  title: string;
  text: string;
}

const TIMEOUT_MS = 15 * SECOND;
/** Discord takes 2,000 characters, and ntfy turns more than 4 KB into an attachment. */
const MOST_BYTES = 1800;

/** The message goes in the environment or in an argument of its own, and never into a script. */
function showOnDesktop({ title, text }: Message): Promise<unknown> {
  const balloon = `Add-Type -AssemblyName System.Windows.Forms, System.Drawing; $icon = New-Object Windows.Forms.NotifyIcon; $icon.Icon = [Drawing.SystemIcons]::Information; $icon.Visible = $true; $icon.ShowBalloonTip(10000, $env:TITLE, $env:TEXT, 'Info'); Start-Sleep 5; $icon.Dispose()`;
  const script = ["on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run"];
  const ways: Partial<Record<NodeJS.Platform, [string, string[]]>> = {
    darwin: ["osascript", [...script.flatMap((line) => ["-e", line]), title, text]],
    win32: ["powershell", ["-NoProfile", "-Command", balloon]],
  };
  const [program, args] = ways[process.platform] ?? ["notify-send", ["--", title, withEntities(text)]];
  const env = { ...process.env, TITLE: title, TEXT: text };
  return promisify(execFile)(program, args, { env, timeout: TIMEOUT_MS, windowsHide: true });
}

/** Slack would take `<!channel>` for a mention, and a Linux desktop a tag for markup. */
const withEntities = (text: string): string =>
  text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** The body for a Slack or Discord webhook. Each is known by its path too, which a proxy leaves as it is. */
function jsonFor({ hostname, pathname }: URL, text: string): object | undefined {
  if (/(^|\.)slack\.com$/.test(hostname) || /^\/services\/\w+\/\w+\/|\/slack$/.test(pathname))
    return { text: withEntities(text) };
  return pathname.includes("/api/webhooks/") ? { content: text, allowed_mentions: { parse: [] } } : undefined;
}

async function post(target: string, { title, text }: Message): Promise<void> {
  const url = new URL(target);
  const json = jsonFor(url, `${title}\n${text}`);
  const headers = new Headers({ "content-type": json ? "application/json" : "text/plain; charset=utf-8" });
  // A header holds only ASCII, and ntfy reads this encoding of the rest.
  if (!json)
    headers.set("title", /^[ -~]*$/.test(title) ? title : `=?UTF-8?B?${Buffer.from(title).toString("base64")}?=`);
  if (url.username || url.password)
    headers.set(
      "authorization",
      `Basic ${Buffer.from(decodeURIComponent(`${url.username}:${url.password}`)).toString("base64")}`,
    );
  const body = json ? JSON.stringify(json) : text;
  const response = await fetch(url.origin + url.pathname + url.search, {
    method: "POST",
    headers,
    body,
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  await response.body?.cancel();
  if (!response.ok) throw new Error(`it answered ${response.status}`);
}

/** Names a webhook by its host alone, as the rest of its address is a secret. */
export function nameOfTarget(target: string): string {
  return target === "desktop" ? "the desktop" : new URL(target).host;
}

/** Gives a sentence for each target that was not reached. */
export async function notifyAll(targets: string[], { title, text }: Message): Promise<string[]> {
  const message = { title: plainText(title), text: firstBytes(plainText(text), MOST_BYTES) };
  const failures = targets.map((target) =>
    (target === "desktop" ? showOnDesktop(message) : post(target, message)).then(
      () => [],
      (error) =>
        `The message to ${nameOfTarget(target)} was not delivered: ${clip(messageOf(error.cause ?? error), 200)}`,
    ),
  );
  return (await Promise.all(failures)).flat();
}
