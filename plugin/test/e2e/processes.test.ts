import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { working } from "../support/replies.ts";
import { CHECKOUT, hosts } from "./harness/index.ts";

const GO_ON = working([], ["Go on"]);

async function started({ onTestFinished }, driver, options?) {
  const host = await driver.start(options);
  onTestFinished(() => host.stop());
  return host;
}

// The host looks for idle projects once a minute, so the other cases here run meanwhile.
test.concurrent("a waiting loop survives OpenCode 2 unloading its idle project", {
  timeout: 300_000,
}, async (context) => {
  const host = await started(context, hosts[1], { timeoutMs: 200_000 });
  const project = await host.project({ config: { experimental: { location_idle_timeout: "1 second" } } });
  const chat = await project.conversation(["One", "LOOP: done"]);
  await chat.command("/loop 2h --watch alarm.txt It says {contents}");
  await host.waiter.until("the project to be unloaded", () => host.log.includes("location services evicted"));
  for (const [index, text] of ["wake", "again"].entries()) {
    project.write("alarm.txt", text);
    await chat.request(index + 1);
  }
  await chat.notice(/completed/);
  expect(chat.requests.map(({ lastUser }) => lastUser)).toEqual(["It says wake", "It says again"]);
});

describe.concurrent.each(hosts)("two $name processes on one project", (driver) => {
  test("never drive the same loop, and a cancel in the other stops it", async (context) => {
    const first = await started(context, driver);
    const second = await started(context, driver, { env: { XDG_STATE_HOME: first.state.directory } });
    const hold = first.gate();
    const project = await first.project();
    const chat = await project.conversation([GO_ON, { hold }]);
    await chat.command("/auto-loop Work");
    const [, id] = (await chat.notice(/started/)).message.match(/id (\w+)/);
    await hold.reached();

    const other = await (await second.project()).subfolder(project.directory).conversation();
    await other.command(`/auto-loop --resume ${id}`);
    await other.notice(/already running/);
    await other.command(`/loop-stop ${id}`);
    await other.notice(/runs in another process/);
    await chat.notice(/cancelled/);
    await chat.idle();
    expect([chat.requests.length, project.others.requests.length]).toEqual([2, 0]);
  });
});

test.concurrent("the demo refuses a false claim and a cheat, and ends proved", async () => {
  const { stdout } = await promisify(execFile)("npm run --silent demo", { cwd: CHECKOUT, shell: true });
  expect(stdout).toMatch(
    /SCRIPTED.*Iteration 1 of 25.*`npm test` failed.*api\.test\.js:9.*Proved: `npm test` passed.*status: completed/s,
  );
});
