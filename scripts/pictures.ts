// Makes the pictures in docs/images from one real run of OpenCode with a scripted model. Needs tmux and Chromium.
import { statSync } from "node:fs";
import { join } from "node:path";
import type { Browser } from "playwright-core";
import { KB } from "../plugin/src/basics/quantities.ts";
import { htmlReport } from "../plugin/src/messages/report/html/index.ts";
import { summarise } from "../plugin/src/messages/report/summary.ts";
import { readJournal } from "../plugin/src/store/journal.ts";
import { Records } from "../plugin/src/store/records.ts";
import { LAYOUTS } from "../plugin/src/system/paths.ts";
import { CHECKOUT, type Host, hosts } from "../plugin/test/e2e/harness/index.ts";
import { launchBrowser } from "../plugin/test/e2e/screens/browser.ts";
import { Terminal } from "../plugin/test/e2e/screens/terminal.ts";
import { screenToHtml } from "./pictures/screen.ts";
import { FILES, story, TASK } from "./pictures/story.ts";

const MOST_BYTES = 200 * KB;

async function run(host: Host): Promise<{ screen: string; report: string }> {
  const project = await host.project({ files: FILES });
  // The host shows a folder in the home as ~/api, which says nothing of this machine.
  const directory = host.home.path("api");
  project.git("clone", ".", directory);
  const midway = host.gate();
  project.others.script(story(midway));
  const terminal = await Terminal.open(host, directory, 124, 34);
  try {
    await terminal.submit(`/auto-loop ${TASK} --verify "npm test"`);
    await midway.reached();
    await terminal.submit("/loop 5m --name deploy See whether the deploy is healthy");
    await terminal.shows("after turn");
    await terminal.hides("ends it.");
    const screen = terminal.colouredScreen;
    await terminal.submit("/loop-stop deploy");
    await terminal.hides("after turn");
    midway.release();
    await terminal.shows("Auto Loop completed");

    process.env.XDG_STATE_HOME = host.state.directory;
    const records = new Records(LAYOUTS.opencode(directory));
    const [{ loop }] = records.list();
    // This command waits for the last checkpoint to reach the journal.
    await terminal.submit("/loop-report");
    await terminal.shows(`- ${loop.budget.iteration}: `);
    return { screen, report: htmlReport(loop, summarise(readJournal(records.folderOf(loop.id))), Date.now()) };
  } finally {
    terminal.close();
  }
}

async function photograph(browser: Browser, name: string, html: string, part: string): Promise<void> {
  const page = await browser.newPage({ viewport: { width: 900, height: 600 } });
  await page.setContent(html);
  const path = join(CHECKOUT, "docs", "images", name);
  await page.locator(part).screenshot({ path });
  const { size } = statSync(path);
  if (size > MOST_BYTES) throw new Error(`${name} has ${size} bytes, and the limit is ${MOST_BYTES}.`);
  console.log(`docs/images/${name}: ${Math.round(size / KB)} KB`);
}

const host = await hosts[0].start();
await host.kill();
const { screen, report } = await run(host).finally(() => host.stop());
const browser = await launchBrowser();
try {
  await photograph(browser, "panel.png", screenToHtml(screen), "main");
  await photograph(browser, "report.png", report, "body");
} finally {
  await browser.close();
}
