import { describe, expect, test } from "vitest";
import { EXIT_CODES } from "../../src/engine/status.ts";
import { menuOf } from "../../src/hosts/tui/menu.ts";
import { lineOf } from "../../src/messages/live/line.ts";
import { sidebarOf } from "../../src/messages/live/sidebar.ts";
import { NOW, SCHEDULE, sleeping, view } from "../support/views.ts";
import { failing, stopped } from "./samples.ts";

const read = (rows) => rows.map((row) => row.map(({ text }) => text).join(""));

const GOAL = {
  iteration: 3,
  steps: { completed: ["a", "b", "c", "d"], open: ["Add auth", "Write tests", "Write docs"] },
  checks: [failing],
  usage: { tokens: 9000, cost: 0.42 },
};
const READY = { ...SCHEDULE, phase: { name: "ready", since: NOW } };

describe("the line", () => {
  test.each([
    [GOAL, "auto-loop 3/25 · 4 of 7 steps · checks failing · $0.42 · 12m"],
    [{ usage: { tokens: 9000, cost: 0 } }, "auto-loop 1/25 · 9K tokens · 12m"],
    [{ phase: { name: "proving" } }, "auto-loop 1/25 · checking · 12m"],
    [{ preset: "timebox", iteration: 4 }, "chronoloop 4 · 18m left"],
    [{ preset: "rule", ...sleeping(1) }, "loop 1/25 · next in 1m · 12m"],
    [SCHEDULE, "loop deploy · every 5m · next in 3m · ran 12×"],
    [READY, "loop deploy · every 5m · due · ran 12×"],
    [{ ...READY, busy: true }, "loop deploy · every 5m · after turn · ran 12×"],
    [
      { asking: "your answer", reason: "it waits for your answer" },
      "auto-loop 1/25 · needs you: it waits for your answer",
    ],
    [{ ...sleeping(2), outage: {}, reason: "a provider error" }, "auto-loop 1/25 · retry in 2m: a provider error"],
    [stopped("paused", "you interrupted it"), "auto-loop 1/25 · paused: you interrupted it · /auto-loop --resume"],
    [{ ...GOAL, ...stopped("out-of-time", "x") }, "auto-loop 3/25 · out-of-time · 4 of 7 steps · /auto-loop --resume"],
    [stopped("completed"), "auto-loop 1/25 · completed (unchecked) · 12m · /loop-report a1b2c3"],
    [{ orphaned: true }, "auto-loop 1/25 · not running: its host is gone · /auto-loop --resume"],
  ])("%#", (state, line) => {
    expect(read(lineOf([view(state)]))).toEqual([line]);
  });

  test("counts the other loops, and says when they wait for the user", () => {
    expect(read(lineOf([view(), view(SCHEDULE)]))[0]).toMatch(/ · \+1 more$/);
    expect(read(lineOf([view(SCHEDULE), view(stopped("blocked"))]))[0]).toMatch(/ · \+1 blocked$/);
  });

  test.each(Object.keys(EXIT_CODES))(
    "fits 80 columns and keeps its state when %s, however long its parts",
    (status) => {
      const long = "word ".repeat(100);
      for (const preset of ["goal", "timebox", "rule", "schedule"]) {
        const options = preset === "schedule" ? { name: "n".repeat(60), watch: long } : {};
        const one = view({ ...GOAL, ...stopped(status, long), preset, options, iteration: 1000 });
        const [line] = read(lineOf([one, one]));
        expect(line.length).toBeLessThanOrEqual(74);
        expect(line).toContain(` · ${status}`);
      }
    },
  );
});

test("the sidebar has a block for each loop", () => {
  const goal = { ...GOAL, steps: { ...GOAL.steps, open: [...GOAL.steps.open, "Ship"] } };
  const paused = { preset: "timebox", ...stopped("paused", "you asked for a pause") };
  expect(read(sidebarOf([view(goal), view(SCHEDULE), view(paused)])).join("\n")).toBe(`auto-loop 3/25 · running
Build a REST API
━━━━━━━━──────── 4 of 8 steps
○ Add auth
○ Write tests
○ Write docs
  and 1 more
checks failing · $0.42 · 12m

loop deploy
Build a REST API
every 5m · next in 3m · ran 12×

chronoloop 1 · paused
Build a REST API
you asked for a pause
━━━━━━────────── 18m left
/loop-resume a1b2c3`);
});

test("no escape sequence or line break of the task or the agent reaches the screen", () => {
  const text = "red\x1b[31m\x1b[2J\n\u202etext";
  const views = [view({ ...stopped("blocked", text), text, steps: { open: [text] } })];
  const shown = [...read(lineOf(views)), ...read(sidebarOf(views)), menuOf(views)[0].category];
  expect(shown.filter((row) => row.includes("red text"))).toHaveLength(5);
  expect(shown.join("")).not.toMatch(/[\p{Cc}\u202e]/u);
});
