import { expect, test, vi } from "vitest";
import entry from "../../../src/hosts/tui/index.ts";
import { needsReader } from "../../../src/hosts/tui/opencode2.ts";

test("where the rendering modules can't load, OpenCode 2 still gets every notice as a toast", async () => {
  const handlers = {};
  const show = vi.fn();
  const events = { on: (name, handler) => Object.assign(handlers, { [name]: handler }) };
  await entry.setup({ client: { rpc: () => ({ events }) }, ui: { toast: { show } } });
  handlers.notice({ data: { sessionID: "ses_1", message: "help\n\x1b[2Jmore", variant: "info", weight: "lasting" } });
  expect(show).toHaveBeenCalledWith(expect.objectContaining({ message: "help\nmore" }));
});

test.each([
  [{ level: "info", weight: "lasting", text: "help\nmore help" }, true],
  [{ level: "info", weight: "lasting", text: "No rules." }, false],
  [{ level: "success", weight: "lasting", text: "Auto Loop completed.\nProved" }, false],
  [{ level: "info", text: "Auto Loop started\nLimits" }, false],
])("only a long answer opens a dialog: %j", (notice, opens) => {
  expect(needsReader(notice)).toBe(opens);
});
