// `auto-loop web`: the server of the live page.

import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { parseCount } from "../../basics/quantities.ts";
import { messageOf, Refusal } from "../../basics/refusal.ts";
import { print } from "../print.ts";
import { interruptibly } from "../run/signals.ts";
import { type Answer, Site } from "./site.ts";

const LOOPBACK = "127.0.0.1";
/** Any port, as a forwarded one has another number. */
const OWN_HOST = /^(127\.0\.0\.1|localhost)(:\d+)?$/;
const HIGHEST_PORT = 65_535;

/** Another site can make the user's browser send requests here, and another user of the machine can send their own. */
function whyForbidden(
  { headers: { host = "", origin }, method }: IncomingMessage,
  url: URL,
  token: string,
): string | undefined {
  const given = Buffer.from(url.searchParams.get("token") ?? "");
  const wanted = Buffer.from(token);
  if (!OWN_HOST.test(host)) return "This page is served only as 127.0.0.1 or localhost.";
  if ((origin !== undefined || method !== "GET") && origin !== `http://${host}`) return "That came from another site.";
  if (given.length !== wanted.length || !timingSafeEqual(given, wanted))
    return "Open the address that auto-loop web has printed. It is a new one at each start.";
  return undefined;
}

function send(response: ServerResponse, { status = 200, html, text, nonce }: Answer): void {
  const scripts = nonce ? `script-src 'nonce-${nonce}'; connect-src 'self'; ` : "";
  response.writeHead(status, {
    "content-type": `text/${html === undefined ? "plain" : "html"}; charset=utf-8`,
    "content-security-policy": `default-src 'none'; ${scripts}style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'`,
    "cache-control": "no-store",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
  });
  response.end(html ?? text);
}

export async function web({ port: typed = "0" }: { port?: string }): Promise<void> {
  const port = parseCount(typed);
  if (port === undefined || port > HIGHEST_PORT) throw new Refusal(`--port needs a number up to ${HIGHEST_PORT}.`);
  const token = randomBytes(24).toString("base64url");
  const site = new Site(token);
  async function answer(request: IncomingMessage): Promise<Answer> {
    const url = new URL(request.url ?? "", `http://${LOOPBACK}`);
    const why = whyForbidden(request, url, token);
    return why ? { status: 403, text: why } : site.answer(request, url);
  }
  const server = createServer(async (request, response) => {
    const failed = (error: unknown): Answer => ({
      status: error instanceof Refusal ? 400 : 500,
      text: messageOf(error),
    });
    send(response, await answer(request).catch(failed));
  });
  await once(server.listen(port, LOOPBACK), "listening").catch((error) => {
    throw new Refusal(
      error.code === "EADDRINUSE" ? `Port ${port} is in use. Leave --port out for a free one.` : messageOf(error),
    );
  });
  await interruptibly(async ({ signal }) => {
    print(`Your loops are at http://${LOOPBACK}:${(server.address() as AddressInfo).port}/?token=${token}`);
    print("Whoever has that address can steer them. Ctrl+C ends the page, and no loop.");
    await once(signal, "abort");
  });
  server.close().closeAllConnections();
}
