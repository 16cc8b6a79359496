import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeEach, expect, onTestFinished, test } from "vitest";
import { htmlReport } from "../../src/messages/report/html/index.ts";
import { summarise } from "../../src/messages/report/summary.ts";
import {
  checkpointEntry,
  failing,
  iterationEntry,
  PROVED,
  passing,
  START,
  sampleLoop,
  stopped,
  verdictEntry,
} from "../messages/samples.ts";
import { tempFolder } from "../support/folders.ts";
import { launchBrowser } from "./screens/browser.ts";
import { CHROMIUM, needs } from "./screens/programs.ts";

const PHONE = { viewport: { width: 360, height: 740 } };

let browser: ReturnType<typeof launchBrowser> | undefined;
beforeEach(needs("chromium", CHROMIUM));
afterAll(async () => (await browser)?.close());

async function open({ loop, journal }, options = {}) {
  browser ??= launchBrowser();
  const page = await (await browser).newPage(options);
  onTestFinished(() => page.close());
  const folder = tempFolder({ "report.html": htmlReport(loop, summarise(journal), START) });
  const url = pathToFileURL(join(folder, "report.html")).href;
  const strays = [];
  page.on("request", (request) => request.url() !== url && strays.push(request.url()));
  page.on("console", (message) => strays.push(message.text()));
  await page.goto(url);
  const unfold = () => page.$$eval("details", (all) => all.map((details) => details.setAttribute("open", "")));
  const overflow = () => page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
  return { page, strays, unfold, overflow };
}

test("the verdict and its evidence are on a phone's first screen, and an iteration unfolds", async () => {
  const { page, strays, overflow } = await open(PROVED, PHONE);
  const verdict = page.locator("#verdict");
  expect(await verdict.innerText()).toMatch(/^Completed and proved\s+Proved: npm test passed/);
  const { y, height } = await verdict.boundingBox();
  expect(y + height).toBeLessThan(PHONE.viewport.height);
  expect(await page.locator("#guard .added").innerText()).toContain("+test.skip(");

  const first = page.locator(".iteration").first();
  expect(await first.innerText()).not.toContain("Reply 1");
  await first.locator("> summary").click();
  expect(await first.innerText()).toMatch(/Reply 1.*src\/file1\.js.*expected 401, got 200/s);
  expect(await overflow()).toBe(0);
  expect(strays).toEqual([]);
});

test("text from the task, the agent and commands stays text", async () => {
  const markup = `</title></pre>"'><img src=x.png><script>document.title="run"</script>{{ id }}&amp;`;
  const text = `${markup}\x1b[31m\u202e${"w".repeat(200)}`;
  const check = { ...failing, command: text, output: text };
  const finding = { kind: "skipped", file: text, line: 1, summary: text, diff: `+${text}` };
  const loop = sampleLoop({
    ...stopped("blocked", text),
    text,
    steps: { open: [text], completed: [text], dropped: [text], unaccounted: [text] },
    checks: [check],
    findings: [finding],
    explanation: text,
  });
  const journal = [
    iterationEntry(1, { reply: text }),
    checkpointEntry(1, [text]),
    verdictEntry(1, [check], [finding]),
    { type: "items", at: START, iteration: 1, items: [text], outcome: "failed" },
    { type: "outage", at: START, message: text },
    { type: "stopped", at: START, iteration: 1, status: "blocked", reason: text },
  ];
  const { page, strays, unfold, overflow } = await open({ loop, journal }, PHONE);
  await unfold();

  expect(await page.locator("img, script").count()).toBe(0);
  expect(await page.title()).toContain(markup);
  for (const part of ["header", "#verdict", "#guard", "#steps", "#iterations", "#incidents"])
    expect(await page.locator(part).innerText()).toContain(`${markup}www`);
  expect(await overflow()).toBe(0);
  expect(strays).toEqual([]);
});

test.each(["light", "dark"])("it is readable in %s mode", async (colorScheme) => {
  const { page } = await open(PROVED, { colorScheme });
  const luminance = async (selector, property) => {
    const colour = await page.$eval(selector, (element, name) => getComputedStyle(element)[name], property);
    const [red, green, blue] = colour.match(/\d+/g).map((channel) => (channel / 255) ** 2.2);
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  };
  const ground = await luminance("body", "backgroundColor");
  expect(ground > 0.5).toBe(colorScheme === "light");
  for (const selector of ["body", "h1", ".muted", ".badge.bad", ".badge.warning"]) {
    const ink = await luminance(selector, "color");
    expect(Math.max(ink / ground, ground / ink), selector).toBeGreaterThan(4.5);
  }
});

test("a thousand iterations are all there, and the chart stays a handful of shapes", async () => {
  const journal = Array.from({ length: 1000 }, (_, index) => [
    iterationEntry(index + 1, { reply: `Reply ${index + 1}\n${"Some words. ".repeat(150)}` }),
    checkpointEntry(index + 1, ["src/app.js"]),
    verdictEntry(index + 1, [index === 999 ? passing : failing]),
  ]).flat();
  const { page, overflow } = await open({ loop: { ...PROVED.loop, iteration: 1000 }, journal }, PHONE);

  expect(await page.locator(".iteration").count()).toBe(1000);
  expect(await page.locator("#chart svg *").count()).toBe(5);
  const last = page.locator(".iteration").last();
  await last.locator("> summary").click();
  expect(await last.innerText()).toMatch(/claim accepted.*Reply 1000/s);
  expect(await overflow()).toBe(0);
});
