import { waitingToSpeak } from "../../src/conversation/queue.ts";
import { nextWake } from "../../src/engine/clock.ts";
import { createLoop, hasTurnOut } from "../../src/engine/loop.ts";
import { step } from "../../src/engine/step.ts";
import { parseGoalCommand } from "../../src/options/commands/goal.ts";
import { parseLoopCommand } from "../../src/options/commands/loop.ts";
import { parseTimeboxCommand } from "../../src/options/commands/timebox.ts";
import { DEFAULTS } from "../../src/options/schemas.ts";
import { defineGoal, defineRule, defineSchedule, defineTimebox } from "../../src/options/terms.ts";
import { render } from "../../src/runtime/prompts.ts";

export const START = new Date(2026, 0, 5, 8).getTime();

export function define(line, { settings = {}, rule = undefined } = {}) {
  const [, name, args] = line.match(/^\/(\S+) ?(.*)$/s);
  const all = { ...DEFAULTS, ...settings };
  const command = { "auto-loop": parseGoalCommand, chronoloop: parseTimeboxCommand, loop: parseLoopCommand }[name](
    args,
  );
  if (name === "auto-loop") return defineGoal(command.task, command.flags, all, rule);
  if (name === "chronoloop") return defineTimebox(command.message, command.durationMs, command.flags, all);
  return command.type === "rule" ? defineRule(command, all, rule) : defineSchedule(command, all);
}

export const check = (outcome, command = "npm test") => ({
  command,
  outcome,
  exitCode: outcome === "passed" ? 0 : 1,
  output: `output that ${outcome}`,
  durationMs: 1,
});

/** The engine in one conversation, with a simulated clock and host. Nothing happens until a test says so. */
export class Simulation {
  now = START;
  loops = [];
  /** Every effect, with its loop's id and its time. */
  effects = [];
  material = {};
  /** The user's turn is running. */
  busy = false;

  constructor(line?, options?) {
    if (line) this.start(line, options);
  }

  get loop() {
    return this.loops[0];
  }

  get speaker() {
    return this.loops.find(hasTurnOut);
  }

  of(type) {
    return this.effects.filter((effect) => effect.type === type);
  }

  get prompts() {
    return this.of("send").map(({ prompt }) => render(prompt));
  }

  /** When each prompt went out, in seconds from the start. */
  get times() {
    return this.of("send").map(({ at }) => (at - START) / 1000);
  }

  get notices() {
    return this.of("notify").map(({ notice }) => notice.text);
  }

  start(line, { material = this.material, ...options } = {}) {
    const id = `l${this.loops.length}`;
    this.material = material;
    this.loops.push(createLoop(define(line, options), { id, sessionId: "ses", planMode: false, now: this.now }));
    return this.send({ type: "started", remarks: [] }, id);
  }

  send(event, id = this.loop.id) {
    const index = this.loops.findIndex((loop) => loop.id === id);
    // Through JSON, as a loop may be stored and loaded between any two steps.
    const { loop, effects } = step(deepFreeze(JSON.parse(JSON.stringify(this.loops[index]))), event, this.now);
    this.loops[index] = loop;
    this.effects.push(...effects.map((effect) => ({ ...effect, id, at: this.now })));
    return this.offer();
  }

  offer() {
    const [next] = this.busy ? [] : waitingToSpeak(this.loops);
    return next ? this.send({ type: "granted", material: this.material }, next.id) : this;
  }

  /** Lets time pass. Unless `lossy`, the host begins on each prompt at once. */
  wait(ms, { lossy = false } = {}) {
    const end = this.now + ms;
    for (let ticks = 0; ticks < 100_000; ticks++) {
      if (!lossy) this.begin();
      const [due] = this.loops
        .filter((loop) => nextWake(loop) <= end)
        .sort((one, other) => nextWake(one) - nextWake(other));
      this.now = due ? Math.max(this.now, nextWake(due)) : end;
      if (!due) return this;
      this.send({ type: "tick", busy: this.busy }, due.id);
    }
    throw new Error("The timers spin");
  }

  begin() {
    const { speaker } = this;
    return speaker?.phase.name === "sent"
      ? this.send({ type: "answering", ticket: speaker.turn.ticket }, speaker.id)
      : this;
  }

  reply(replies, { progress = true, matched = false } = {}) {
    const { id, turn } = this.begin().speaker;
    return this.send({ type: "turn-finished", ticket: turn.ticket, replies: [replies].flat(), progress, matched }, id);
  }

  fail(failure) {
    return this.send({ type: "turn-failed", failure }, this.begin().speaker.id);
  }

  spend(tokens, cost = 0) {
    return this.begin().send({ type: "usage", usage: { tokens, cost } });
  }

  baseline(checks = [], plan = [], id = this.loop.id) {
    const { proof } = this.loops.find((loop) => loop.id === id).definition;
    return this.send({ type: "baseline-taken", taken: { proof, checks, plan } }, id);
  }

  prove(evidence = {}, id = this.loop.id) {
    const workspace = `workspace ${this.effects.length}`;
    return this.send(
      { type: "evidence", evidence: { workspace, checks: [], findings: [], plan: [], todos: [], ...evidence } },
      id,
    );
  }

  resume(limits = {}, id = this.loop.id) {
    return this.send({ type: "resumed", sessionId: "ses", limits, proof: {}, remarks: [] }, id);
  }

  cancel(id = this.loop.id) {
    return this.send({ type: "stop", status: "cancelled", reason: "", interrupt: true }, id);
  }
}

/** `step` must not change what it is given. */
function deepFreeze(value) {
  if (typeof value === "object" && value !== null)
    for (const part of Object.values(Object.freeze(value))) deepFreeze(part);
  return value;
}
