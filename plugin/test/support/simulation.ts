import { pick } from "../../src/basics/collections.ts";
import { waitingToSpeak } from "../../src/conversation/queue.ts";
import { nextWake } from "../../src/engine/clock.ts";
import { createLoop, hasTurnOut } from "../../src/engine/loop.ts";
import { define } from "../../src/engine/presets.ts";
import { step } from "../../src/engine/step.ts";
import { noticeOf, warningsOf } from "../../src/messages/notices.ts";
import { render } from "../../src/messages/prompts.ts";
import { parseGoalCommand } from "../../src/options/commands/goal.ts";
import { parseLoopCommand } from "../../src/options/commands/loop.ts";
import { parseTimeboxCommand } from "../../src/options/commands/timebox.ts";
import { DEFAULTS } from "../../src/options/table.ts";
import { goalTerms, ruleTerms, scheduleTerms, timeboxTerms } from "../../src/options/terms.ts";
import { noSteps } from "../../src/protocol/steps.ts";
import { readReplies } from "../../src/protocol/turn.ts";
import { fromStored, toStored } from "../../src/store/formats/format-2.ts";

export const START = new Date(2026, 0, 5, 8).getTime();

export function termsOf(line, { settings = {}, rule = undefined } = {}) {
  const [, name, args] = line.match(/^\/(\S+) ?(.*)$/s);
  const all = { ...DEFAULTS, ...settings };
  const command = { "auto-loop": parseGoalCommand, chronoloop: parseTimeboxCommand, loop: parseLoopCommand }[name](
    args,
  );
  if (name === "auto-loop") return goalTerms(command.task, command.flags, all, rule);
  if (name === "chronoloop") return timeboxTerms(command.message, command.durationMs, command.flags, all);
  return command.type === "rule" ? ruleTerms(command, all, rule) : scheduleTerms(command, all);
}

export const check = (outcome, command = "npm test") => ({
  command,
  outcome,
  exitCode: outcome === "passed" ? 0 : 1,
  output: `output that ${outcome}`,
  durationMs: 1,
});

/** Makes several choices out of one random number. */
export function picker(dice) {
  let left = dice;
  return (options) => {
    const option = options[left % options.length];
    left = Math.floor(left / options.length);
    return option;
  };
}

/** The engine in one conversation, with a simulated clock and host. Nothing happens until a test says so. */
export class Simulation {
  now = START;
  loops = [];
  /** Every effect, with its loop's id and its time. */
  effects = [];
  fetched = {};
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
    return this.effects.flatMap(({ told }) => told.map(({ text }) => text));
  }

  start(line, { fetched = this.fetched, ...options } = {}) {
    const id = `l${this.loops.length}`;
    this.fetched = fetched;
    this.loops.push(
      createLoop(define(termsOf(line, options)), { id, sessionId: "ses", planMode: false, now: this.now }),
    );
    return this.send({ type: "started", remarks: [] }, id);
  }

  send(event, id = this.loop.id) {
    const index = this.loops.findIndex((loop) => loop.id === id);
    // A loop may be stored and loaded between any two steps.
    const stored = JSON.parse(JSON.stringify(toStored({ loop: this.loops[index] }, "/project")));
    const { loop, effects } = step(deepFreeze(fromStored(stored).loop), event, this.now);
    const told = ({ news, entry }) =>
      news
        ? [noticeOf(loop, news, this.now)]
        : entry
          ? warningsOf(loop, entry, this.now).map((text) => ({ text }))
          : [];
    this.loops[index] = loop;
    this.effects.push(...effects.map((effect) => ({ ...effect, id, at: this.now, told: told(effect) })));
    return this.offer();
  }

  offer() {
    const [next] = this.busy ? [] : waitingToSpeak(this.loops);
    return next ? this.send({ type: "granted", fetched: this.fetched }, next.id) : this;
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
      ? this.send({ type: "answering", promptId: speaker.turn.promptId }, speaker.id)
      : this;
  }

  reply(replies, { progress = true, matched = false } = {}) {
    const { id, turn, definition } = this.begin().speaker;
    const all = [replies].flat();
    const reading = readReplies(all, definition.options.completionPromise);
    return this.send({ type: "turn-finished", promptId: turn.promptId, replies: all, reading, progress, matched }, id);
  }

  /** `waitMs` is how long from now the provider asks to be left alone. */
  fail({ waitMs, ...rest }) {
    const failure = { ...rest, retryAt: waitMs && this.now + waitMs };
    return this.send({ type: "turn-failed", failure }, this.begin().speaker.id);
  }

  spend(tokens, cost = 0) {
    return this.begin().send({ type: "usage", usage: { tokens, cost } });
  }

  /** `plan` has the texts of its boxes. */
  baseline(checks = [], plan = [], id = this.loop.id) {
    const { proofs } = this.loops.find((loop) => loop.id === id).definition;
    const baselines = {
      checks: checks.map(({ command, outcome }) => ({ command, passed: outcome === "passed" })),
      protect: [proofs.protect ?? []],
      plan: { path: proofs.plan, boxes: plan },
    };
    return this.send({ type: "baseline-taken", baselines, checks }, id);
  }

  /** Answers the last request to observe, with nothing amiss but what is given. `tests` are findings about them. */
  prove({ workspace = `workspace ${this.effects.length}`, todos = [], ...given } = {}, id = this.loop.id) {
    const asked = this.of("observe").findLast((effect) => effect.id === id)?.proofs ?? {};
    const { baselines } = this.loops.find((loop) => loop.id === id).proof;
    const checks = (given.checks ?? []).map((result) => ({
      result: { ...asked.checks?.checks.find(({ command }) => command === result.command), ...result },
      start: baselines.checks?.find(({ command }) => command === result.command),
      now: { passed: result.outcome === "passed" },
      changes: [],
      findings: given.tests,
      untouched: given.untouched,
    }));
    const protect = { count: 1, findings: given.protect ?? [] };
    const all = { review: [], ...given, checks, protect, plan: { ...noSteps(), ...given.plan } };
    return this.send({ type: "observed", workspace, todos, seen: pick(all, Object.keys(asked)) }, id);
  }

  resume(options = {}, id = this.loop.id) {
    return this.send({ type: "resumed", sessionId: "ses", options, remarks: [] }, id);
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
