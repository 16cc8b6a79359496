import { clip, formatDuration, plural } from "../../basics/quantities.ts";
import type { DatedEntry, JournalEntry } from "../../engine/journal.ts";
import type { Loop } from "../../engine/loop.ts";
import type { Activity } from "../../messages/activity.ts";
import { describeProgress, describeSettled } from "../../messages/describe.ts";
import { describeChanges, describeEffort } from "../../messages/report/phrases.ts";
import { describeCheck, describeObjections } from "../../proofs/results.ts";
import { plainText } from "../../system/terminal.ts";
import { jsonLine } from "../print.ts";

type RunEvent = (DatedEntry | Activity | Extract<JournalEntry, { type: "notice" }>) & { loop?: string; item?: string };

export interface Screen {
  write(text: string): unknown;
  isTTY?: boolean;
}

const ERASE_LINE = "\r\x1b[2K";
/** Turns the terminal's wrapping off for `text`, since a line that wrapped could not be erased. */
const unwrapped = (text: string): string => `\x1b[?7l${text}\x1b[?7h`;

function describe(event: RunEvent): string | undefined {
  switch (event.type) {
    case "notice":
      return event.text;
    case "started":
    case "resumed":
      return event.notice;
    case "baseline":
      return event.checks.length > 0 ? `Before the work: ${event.checks.map(describeCheck).join("; ")}.` : undefined;
    case "iteration": {
      const { iteration, outcome, stepsDone, stepsOpen } = event;
      const total = stepsDone + stepsOpen;
      const steps = total > 0 ? ` · ${stepsDone} of ${plural(total, "step")}` : "";
      return `Iteration ${iteration} ${outcome}: ${describeEffort(event)}${steps}`;
    }
    case "checkpoint": {
      const { iteration, changes } = event;
      return changes.files.length > 0 && !event.settled
        ? `Checkpoint ${iteration}: ${describeChanges(changes)}`
        : undefined;
    }
    case "settled":
      return describeSettled(event);
    case "verdict":
      // An idea's reason comes with its take-back.
      return event.objections.length > 0 && !event.isIdea
        ? `Claim refused: ${describeObjections(event.objections)}.`
        : undefined;
    case "told":
      return `You said${event.task ? ` to task ${event.task}` : ""}: ${clip(event.text, 200)}`;
    case "tool":
    case "check":
      return `  ${event.text}`;
    case "outage":
      return `Provider error: ${clip(event.message, 300)}. Next try in ${formatDuration(event.retryAt - event.at)}.`;
    default:
      return undefined;
  }
}

/** What a run shows: JSON Lines, or plain lines, under which a terminal also gets a line that keeps changing. */
export class Output {
  readonly #screen: Screen;
  readonly #json: boolean;
  readonly #progress = new Map<string, string>();
  readonly #tasks = new Map<number, string>();
  #live = "";

  constructor(screen: Screen, json: boolean) {
    this.#screen = screen;
    this.#json = json;
  }

  /** The task that an event is about. A merge's events name only the iteration of their task's last turn. */
  #taskOf(event: RunEvent): string | undefined {
    const named = "task" in event && event.type !== "told" ? event.task : undefined;
    if (!("iteration" in event)) return named;
    if (named) this.#tasks.set(event.iteration, named);
    return this.#tasks.get(event.iteration);
  }

  event(event: RunEvent): void {
    const task = this.#taskOf(event);
    const about = event.item ?? (task && `task ${task}`);
    const label = about ? `[${clip(about, 40)}] ` : "";
    this.show(
      event,
      describe(event)?.replace(/^/gm, () => label),
    );
  }

  /** `facts` is for `--json`, and `text` for people. */
  show(facts: object, text?: string): void {
    if (this.#json) this.#screen.write(jsonLine({ at: Date.now(), ...facts }));
    else if (text) {
      // A CI runner obeys lines such as `::error::` and `##[error]`.
      const lines = plainText(text).replace(/(?<=^\s*:)(?=:)|(?<=##)(?=\[)/gm, " ");
      this.#screen.write(this.#live ? `${ERASE_LINE}${lines}\n${unwrapped(this.#live)}` : `${lines}\n`);
    }
  }

  /** Puts a loop's state and figures on the live line. */
  progressOf(loop: Loop, label = loop.reason ?? loop.status): void {
    this.progress(loop.id, `${label} · ${describeProgress(loop, Date.now())}`);
  }

  /** Sets where one of the run's loops stands, or with no `text` takes it off the live line. */
  progress(key: string, text?: string): void {
    if (this.#json || !this.#screen.isTTY) return;
    if (text) this.#progress.set(key, text);
    else this.#progress.delete(key);
    const live = clip(plainText([...this.#progress.values()].join(" | ")), 500);
    if (live !== this.#live) this.#screen.write(ERASE_LINE + (live && unwrapped(live)));
    this.#live = live;
  }
}
