import { posix } from "node:path";
import type { Part } from "./part.ts";

/** Whether a runner picks up the tests in a file. */
export type Collector = (path: string) => boolean;

/** The project as the trace sees it. Paths are relative, with forward slashes. */
export interface Project {
  paths: string[];
  /** Gives nothing for a file that is missing or too large. Never rejects. */
  read(path: string): Promise<string | undefined>;
}

/** Where a command runs, and what named it. */
export interface Origin {
  folder: string;
  caller: string;
  /** The script file that holds the command. */
  script?: string;
}

/** The parts found so far, and the way on from one to the next. */
export class Trail {
  readonly parts = new Map<string, Part>();
  readonly collectors: Collector[] = [];
  readonly project: Project;
  readonly listed: Set<string>;
  readonly follow: (commands: string, origin: Origin) => Promise<void>;
  private readonly visits = new Set<string>();

  constructor(project: Project, follow: (trail: Trail, commands: string, origin: Origin) => Promise<void>) {
    this.project = project;
    this.listed = new Set(project.paths);
    this.follow = (commands, origin) => follow(this, commands, origin);
  }

  /** Whether the part is new to the trail, and so still to be followed. */
  add(part: Omit<Part, "callers">, caller: string): boolean {
    const known = this.parts.get(part.id);
    if (!known) this.parts.set(part.id, { ...part, callers: [caller] });
    else if (!known.callers.includes(caller)) known.callers.push(caller);
    return !known;
  }

  firstVisit(...key: unknown[]): boolean {
    const visit = key.join("\0");
    const isFirst = !this.visits.has(visit);
    this.visits.add(visit);
    return isFirst;
  }
}

/**
 * The path that a word of a command names. A leading variable, as in `$(dirname $0)/x` or `$HERE/x`, is taken for
 * the script's own folder.
 */
export function pathNamed(word: string, { folder, script }: Origin): string {
  const rest = word.startsWith("$") ? word.slice(Math.max(word.lastIndexOf(")"), word.lastIndexOf("}"), 0)) : undefined;
  const path =
    rest === undefined
      ? posix.join(folder, word)
      : posix.join(script ? posix.dirname(script) : folder, rest.replace(/^[^/]*/, "."));
  return path.replace(/(?<=.)\/$/, "");
}
