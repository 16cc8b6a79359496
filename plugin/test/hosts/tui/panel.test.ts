import { mkdirSync } from "node:fs";
import { afterEach, expect, test, vi } from "vitest";
import { Panel } from "../../../src/hosts/tui/panel.ts";
import { saveRecord } from "../../../src/store/loop-files.ts";
import { Owners } from "../../../src/store/owners.ts";
import { hasPanel } from "../../../src/store/panels.ts";
import { Records } from "../../../src/store/records.ts";
import { LAYOUTS } from "../../../src/system/paths.ts";
import { START, sampleLoop, stopped } from "../../messages/samples.ts";
import { tempFolder } from "../../support/folders.ts";

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
});

function open() {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  vi.stubEnv("XDG_STATE_HOME", tempFolder());
  const conversation = { id: "ses_1", directory: tempFolder(), busy: false, seenAt: START };
  const records = new Records(LAYOUTS.opencode(conversation.directory));
  const server = new Owners(records);
  let screen = { line: [] };
  const panel = new Panel({ conversation: () => conversation }, (shown) => {
    screen = shown;
  });
  function save(state) {
    const loop = sampleLoop(state);
    mkdirSync(records.folderOf(loop.id), { recursive: true });
    saveRecord(records, { loop });
    server.acquire(loop.id, false);
    server.renew();
  }
  const line = () => screen.line.flatMap((row) => row.map(({ text }) => text)).join("");
  const look = () => ({ line: line(), timers: vi.getTimerCount(), lease: hasPanel(records) });
  return { panel, conversation, server, save, look };
}

const GONE = { line: "", timers: 0, lease: false };

test("it follows a loop each second, and leaves nothing behind", () => {
  const { panel, save, look } = open();
  panel.refresh();
  expect(look()).toEqual(GONE);

  save({});
  panel.refresh();
  panel.refresh();
  expect(look()).toEqual({ line: expect.stringMatching(/^auto-loop 1\/25 · \d/), timers: 1, lease: true });
  save({ iteration: 2 });
  vi.advanceTimersByTime(1000);
  expect(look().line).toMatch(/^auto-loop 2\/25/);

  save(stopped("cancelled"));
  vi.advanceTimersByTime(1000);
  expect(look()).toEqual(GONE);
});

test("an ending stays on screen with no timer", () => {
  const { panel, save, look } = open();
  save(stopped("completed"));
  panel.refresh();
  expect(look()).toEqual({ ...GONE, line: expect.stringContaining("completed") });
});

test("a loop whose host is gone does not pass for a running one", () => {
  const { panel, server, save, look } = open();
  save({});
  server.release();
  panel.refresh();
  expect(look().line).toContain("not running");
});

test.each([
  ["the user goes to another conversation", ({ conversation }) => Object.assign(conversation, { id: "ses_2" })],
  ["the host unloads it", ({ panel }) => panel.close()],
])("toasts are wanted again when %s", (_, leave) => {
  const opened = open();
  opened.save({});
  opened.panel.refresh();
  leave(opened);
  opened.panel.refresh();
  expect(opened.look()).toEqual(GONE);
});

test.each([
  ["a record that makes no sense", ({ save }) => save({ checks: null })],
  ["a project on another machine", ({ conversation }) => Object.assign(conversation, { directory: "/no/such/place" })],
])("%s gives no panel and no error", (_, spoil) => {
  const opened = open();
  spoil(opened);
  opened.panel.refresh();
  expect(opened.look()).toEqual(GONE);
});
