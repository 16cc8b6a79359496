// A parent's decisions, with children that are only data.
import { expect, test } from "vitest";
import { createLoop } from "../../src/engine/loop.ts";
import { define } from "../../src/engine/presets.ts";
import { step } from "../../src/engine/step.ts";
import { DEFAULTS } from "../../src/options/table.ts";
import { readPlan } from "../../src/plans/plan.ts";

const plan = readPlan({ name: "PLAN.md", files: { "": "- [ ] a\n- [ ] b\n- [ ] c\n" } });
const SURVEYED = { type: "surveyed", snapshot: "s", othersChanged: false, plan };

const loopWith = (options) =>
  createLoop(define({ preset: "goal", text: "Work", options: { ...DEFAULTS, ...options } }), {
    ...{ id: "a1", sessionId: "ses", planMode: false, now: 0 },
  });

function startParent(options) {
  const it = { loop: loopWith({ tasks: "PLAN.md", parallel: 2, maxIterations: 10, ...options }), orders: [] };
  it.hear = (...events) => {
    for (const event of events) {
      const { loop, effects } = step(it.loop, event, 0);
      it.loop = loop;
      it.orders.push(...effects.flatMap(({ order }) => order ?? []));
    }
  };
  it.hear({ type: "started", remarks: [] }, SURVEYED);
  return it;
}

function spentChild(maxCost, cost) {
  const loop = loopWith({ maxIterations: 5, maxCost });
  return { ...loop, status: "out-of-budget", budget: { ...loop.budget, usage: { tokens: 1, cost } } };
}

const stopsAs = (name, child) => [
  { type: "child-seen", name, child, journal: [{ type: "started" }] },
  { type: "child-ended", name, child },
  SURVEYED,
];

test("a child that has spent its share waits for what another leaves, and the run ends at its limit", () => {
  const it = startParent({ maxCost: 4 });
  it.hear(...stopsAs("task-1", spentChild(2, 2)));
  expect([it.loop.status, it.orders.map(({ options }) => options.maxCost)]).toEqual(["running", [2, 2]]);
  it.hear(...stopsAs("task-2", spentChild(2, 2)));
  expect([it.loop.status, it.orders.length]).toEqual(["out-of-budget", 2]);
});

test("a limit that only the children's host knows of is not granted again and again", () => {
  const it = startParent({});
  for (const name of ["task-1", "task-2"]) it.hear(...stopsAs(name, spentChild(1, 1)));
  expect([it.loop.status, it.orders.length]).toEqual(["out-of-budget", 2]);
});
