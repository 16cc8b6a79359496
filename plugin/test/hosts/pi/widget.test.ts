import { expect, onTestFinished, test, vi } from "vitest";
import { LocalView } from "../../../src/hosts/live-view.ts";
import { widgetIn } from "../../../src/hosts/pi/widget.ts";
import { LAYOUTS } from "../../../src/system/paths.ts";
import { sampleLoop, stopped } from "../../messages/samples.ts";
import { tempFolder } from "../../support/folders.ts";

test("it keeps a timer only while it shows a loop that can change", () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => vi.useRealTimers());
  let loops = [];
  const session = { id: "ses_1", log: { working: false } };
  const widget = new LocalView({ ...LAYOUTS.pi(tempFolder()), session, runtime: { loops: () => loops } });
  const setWidget = vi.fn();
  const look = () => ({ lines: setWidget.mock.lastCall?.[1], timers: vi.getTimerCount() });
  const GONE = { lines: undefined, timers: 0 };

  widget.attach(widgetIn({ mode: "rpc", ui: { setWidget } }));
  expect(look()).toEqual(GONE);

  for (const leave of [() => loops.pop() && vi.advanceTimersByTime(1000), () => widget.detach()]) {
    loops = [sampleLoop(stopped("paused"))];
    widget.refresh();
    expect(look()).toEqual({ lines: [expect.stringContaining("paused")], timers: 1 });
    leave();
    expect(look()).toEqual(GONE);
  }
});
