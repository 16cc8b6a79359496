// The live page in a real browser, over runs on a real OpenCode. SCREENSHOTS names a folder for a picture of each state.

import { once } from "node:events";
import { request } from "node:http";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test } from "vitest";
import { blocked, done, working } from "../support/replies.ts";
import { autoLoop, binaryOf } from "./cli-support.ts";
import { type Host, hosts } from "./harness/index.ts";
import { launchBrowser } from "./screens/browser.ts";
import { CHROMIUM, needs } from "./screens/programs.ts";

const PHONE = { width: 360, height: 740 };
const MARKUP = '<img src=x onerror="document.title=1">';

let host: Host;
beforeEach(needs("chromium", CHROMIUM));
beforeAll(async () => {
  host = await hosts[0].start({ plugins: [] });
});
afterAll(() => host?.stop());

async function serve() {
  const { child, ended } = autoLoop(host, host.home.directory, ["web"]);
  const [printed] = await once(child.stdout, "data");
  return { child, ended, url: new URL(printed.match(/http\S+/)[0]) };
}

async function run(script, args, files = {}) {
  const project = await host.project({ files });
  project.others.script(script);
  return { project, ...autoLoop(host, project.directory, ["run", "--opencode", binaryOf(host), ...args]) };
}

test("it answers only its own page, and Ctrl+C ends it", async () => {
  const { child, ended, url } = await serve();
  const statusOf = async (path, options = {}) =>
    (await once(request(new URL(path, url), options).end(), "response"))[0].resume().statusCode;
  const stop = `/stop${url.search}&loop=none`;
  const statuses = await Promise.all([
    statusOf(url.search),
    statusOf("/loops"),
    statusOf(url.search.replace(/.$/, "!")),
    statusOf(url.search, { headers: { host: "example.com" } }),
    statusOf(url.search, { headers: { origin: "http://example.com" } }),
    statusOf(stop, { method: "POST" }),
    statusOf(stop, { method: "POST", headers: { origin: url.origin } }),
  ]);
  expect([url.hostname, ...statuses]).toEqual(["127.0.0.1", 200, 403, 403, 403, 403, 403, 404]);
  child.kill("SIGINT");
  expect(await ended).toMatchObject({ code: 0, stderr: "" });
});

test("a user answers a blocked run, accepts held work and stops a loop", { timeout: 300_000 }, async () => {
  const [first, second] = [host.gate(), host.gate()];
  const question = `Should orders go in Postgres or SQLite?${process.env.SCREENSHOTS ? "" : MARKUP}`;
  const asking = await run(
    [`${working(["Add the schema"], ["Store orders"])}\n${blocked(question)}`, done("Store orders")],
    ["Store the shop's orders"],
  );
  const held = await run(
    [{ shell: "echo true > check.sh" }, `EXPLANATION: it checked too much.\n\n${done()}`],
    ["Mend the release check", "--verify", "sh check.sh"],
    { "check.sh": "test -f CHANGELOG.md\n" },
  );
  expect([(await asking.ended).code, (await held.ended).code]).toEqual([4, 5]);
  const running = await run(
    [{ shell: "grep -rn limit ." }, { hold: first, shell: "ls src" }, { hold: second }],
    ["Add rate limiting"],
  );
  await first.reached();

  const { url } = await serve();
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 900, height: 1100 } });
  page.setDefaultTimeout(90_000);
  const strays = [];
  page.on("request", (each) => new URL(each.url()).origin !== url.origin && strays.push(each.url()));
  page.on("console", (message) => strays.push(message.text()));
  page.on("pageerror", (error) => strays.push(error.message));
  const picture = (name) =>
    process.env.SCREENSHOTS && page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`), fullPage: true });
  const card = (section, text) => page.locator(`#${section} article`, { hasText: text });
  await page.goto(url.href);

  await card("needs", "Held for your review").locator(".d2h-ins", { hasText: "true" }).first().waitFor();
  expect(await page.locator("h2").allInnerTexts()).toEqual(["Needs you", "Running"]);
  expect([await card("needs", "A question").locator(".words").innerText(), await page.title()]).toEqual([
    question,
    "(2) Auto Loop",
  ]);
  await picture("light");
  await page.setViewportSize(PHONE);
  await page.emulateMedia({ colorScheme: "dark" });
  expect(await page.evaluate(() => document.documentElement.scrollWidth - innerWidth)).toBe(0);
  await picture("phone-dark");

  const changes = card("needs", "Held for your review").locator("details");
  await changes.locator("summary").click();
  await card("needs", "A question").getByLabel("Your answer").fill("SQ");
  first.release();
  await card("running", "ls src").waitFor();
  await page.keyboard.type("Lite");
  expect(await changes.getAttribute("open")).toBeNull();
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await card("finished", "Store the shop's orders").getByText("Completed, unchecked").waitFor();
  expect(asking.project.others.requests.at(-1).lastUser).toContain(">\nSQLite\n<");

  await card("needs", "Held for your review").getByRole("button", { name: "Accept" }).click();
  await card("finished", "Mend the release check").getByText("you accepted it").waitFor();
  await card("running", "Add rate limiting").getByRole("button", { name: "Stop" }).click();
  await card("finished", "Add rate limiting").getByText("Cancelled").waitFor();
  expect((await running.ended).code).toBe(130);
  await picture("finished");

  await card("finished", "Store the shop's orders").getByRole("link", { name: "Report" }).click();
  expect(await page.locator("main").innerText()).toMatch(/^Completed.*You said.*SQLite/s);
  expect(strays).toEqual([]);
});
