import { chmodSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { notifyAll } from "../../src/system/notify.ts";
import { readText, tempFolder } from "../support/folders.ts";
import { startInbox } from "../support/inbox.ts";

afterEach(() => void vi.unstubAllEnvs());

const MESSAGE = { title: "Auto Loop in café", text: "Done <!channel> @everyone" };

test("ntfy gets plain text, and Slack and Discord JSON in which nobody is mentioned", async () => {
  const { posts, url } = await startInbox();
  for (const target of [
    `${url.replace("//", "//me:p%40ss@")}/topic`,
    `${url}/services/T1/B2/key`,
    `${url}/api/webhooks/1/key`,
  ])
    expect(await notifyAll([target], MESSAGE)).toEqual([]);
  expect(posts[0]).toMatchObject({
    method: "POST",
    body: MESSAGE.text,
    headers: { title: "=?UTF-8?B?QXV0byBMb29wIGluIGNhZsOp?=", authorization: `Basic ${btoa("me:p@ss")}` },
  });
  expect(posts.slice(1).map(({ body }) => JSON.parse(body))).toEqual([
    { text: "Auto Loop in café\nDone &lt;!channel&gt; @everyone" },
    { content: `Auto Loop in café\n${MESSAGE.text}`, allowed_mentions: { parse: [] } },
  ]);
});

test("a target that fails is named without its secret, and keeps no other from being told", async () => {
  const { posts, url } = await startInbox();
  expect(await notifyAll([`${url}/gone`, `${url}/topic`], MESSAGE)).toEqual([
    `The message to ${new URL(url).host} was not delivered: it answered 404`,
  ]);
  expect(posts).toHaveLength(2);
});

test.runIf(process.platform === "linux")("the desktop gets the text as an argument", async () => {
  const folder = tempFolder({ "notify-send": `#!/bin/sh\nprintf '%s|' "$@" > "$0.got"\n` });
  chmodSync(join(folder, "notify-send"), 0o755);
  vi.stubEnv("PATH", folder);
  expect(await notifyAll(["desktop"], { title: "T", text: "-x $(touch ran)" })).toEqual([]);
  expect(readText(folder, "notify-send.got")).toBe("--|T|-x $(touch ran)|");
});
