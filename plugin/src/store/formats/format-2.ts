import { pick } from "../../basics/collections.ts";
import { initialStates, type Loop, PARTS } from "../../engine/loop.ts";
import { define } from "../../engine/presets.ts";
import { DEFAULTS } from "../../options/table.ts";
import type { Terms } from "../../options/terms.ts";
import type { HostName } from "../../system/paths.ts";

/** The state file that a loop holds. */
export interface HeldFile {
  name: string;
  /** Of the text that the loop last wrote or took in. Any other text is somebody's edit. */
  digest?: string;
}

/** The options of `auto-loop run` that say which host to use, and how. */
export interface RunWay {
  host: HostName;
  hostCommand?: string;
  opencode?: string;
  attach?: string;
  agent?: string;
  model?: string;
  variant?: string;
  auto?: boolean;
}

/** What only the plugin writes about a loop. */
export interface LoopRecord {
  loop: Loop;
  file?: HeldFile;
  /** The state file's unknown keys. */
  extra?: Record<string, unknown>;
  /** Checks from a state file of unknown origin. They run only once the user has typed them. */
  unconfirmed?: string[];
  /** It stopped while nobody was there to be told. */
  unannounced?: boolean;
  /** How `auto-loop run` last ran it. One that last ran in a conversation of the user's has none. */
  run?: RunWay;
}

/**
 * record.json. It holds the user's terms and not the parts that follow from them, so the parts are free to change. An
 * option or a field of state that is added later takes its default. Any other change to those needs a new format.
 */
export interface Record2 extends Omit<LoopRecord, "loop"> {
  version: 2;
  directory: string;
  terms: Terms;
  loop: Omit<Loop, "definition">;
}

/** The fields of a loop that have another name in the file: where each is, its name in the code, and that one. */
const STORED_NAMES: [path: string[], ours: string, stored: string][] = [
  [[], "improving", "chase"],
  [["feedback"], "objections", "problems"],
  [["proof", "claim"], "objections", "flaws"],
  [["phase", "claim"], "objections", "flaws"],
];

function renamed<T extends object>(value: T, [key, ...path]: string[], from: string, to: string): T {
  const { [key ?? from]: inner, ...rest } = value as Record<string, object | undefined>;
  if (inner === undefined) return value;
  return (key === undefined ? { ...rest, [to]: inner } : { ...rest, [key]: renamed(inner, path, from, to) }) as T;
}

export function toStored({ loop: { definition, ...state }, ...rest }: LoopRecord, directory: string): Record2 {
  const loop = STORED_NAMES.reduce((value, [path, ours, stored]) => renamed(value, path, ours, stored), state);
  return { version: 2, directory, terms: pick(definition, ["preset", "text", "options"]), loop, ...rest };
}

export function fromStored({ version: _, directory: _directory, terms, loop: state, ...rest }: Record2): LoopRecord {
  const loop = STORED_NAMES.reduce((value, [path, ours, stored]) => renamed(value, path, stored, ours), state);
  const options = { ...DEFAULTS, ...terms.options };
  const initial = initialStates();
  const states = Object.fromEntries(PARTS.map((part) => [part, { ...initial[part], ...loop[part] }]));
  // A record may be from when a reading of the plan was stored as a decision. Each resume reads the plan anyway.
  if ((loop.round?.settling?.action as string) === "look") states.round = { ...loop.round, settling: undefined };
  return { ...rest, loop: { ...loop, ...states, definition: define({ ...terms, options }) } };
}
