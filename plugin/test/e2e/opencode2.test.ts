import { expect, onTestFinished, test } from "vitest";
import { hosts } from "./harness/index.ts";
import { ending } from "./support.ts";

// The host looks for idle projects once a minute.
test("a waiting loop survives OpenCode 2 unloading its idle project", { timeout: 300_000 }, async () => {
  const host = await hosts[1].start({ timeoutMs: 200_000 });
  onTestFinished(() => host.stop());
  const project = await host.project({ config: { experimental: { location_idle_timeout: "1 second" } } });
  const chat = await project.conversation(["One", "LOOP: done"]);
  await chat.command("/loop 2h --watch alarm.txt It says {contents}");
  await host.waiter.until("the project to be unloaded", () => host.log.includes("location services evicted"));
  for (const [index, text] of ["wake", "again"].entries()) {
    project.write("alarm.txt", text);
    await chat.request(index + 1);
  }
  await ending(chat, { status: "completed" });
  expect(chat.requests.map(({ lastUser }) => lastUser)).toEqual(["It says wake", "It says again"]);
});
