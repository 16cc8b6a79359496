import type { Edit } from "jsonc-parser";
import type { Plan } from "./task.ts";

export type Mark = "open" | "ticked" | "dropped";

/** A task, or something that holds tasks, as it is written. */
export interface Entry {
  id?: string;
  /** What tells it from its siblings, and does not change when they do. */
  name: string;
  title: string;
  /** Lines that do not change with its mark. */
  details: string[];
  mark: Mark;
  optional?: boolean;
  isParallel?: boolean;
  priority?: number;
  /** What it depends on, as that is written. */
  needs: string[];
  checks: string[];
  parent?: Entry;
  /** A section or an epic is no task, even with nothing in it. */
  isContainer?: boolean;
  /** Which of a folder's files it is in. */
  file?: string;
  /** What ticks it in the file, and what takes that back. */
  ticks: Edit[];
  unticks: Edit[];
}

export interface FileEdit extends Edit {
  file: string;
}

/** Whatever can be ticked: a task, a parent, or a step of a task. A dropped one's text ends with the reason. */
export interface Box {
  text: string;
  mark: Mark;
  optional?: boolean;
}

/** What a reader gives. The rules that hold for every format start from here. */
export interface Outline
  extends Omit<Plan, "tasks" | "problems" | "remarks">,
    Partial<Pick<Plan, "problems" | "remarks">> {
  entries: Entry[];
  boxes: Box[];
}

/** The entry and its parents, the nearest first. */
export function lineageOf(entry: Entry | undefined): Entry[] {
  const lineage: Entry[] = [];
  for (let each = entry; each; each = each.parent) lineage.push(each);
  return lineage;
}

export function labelOf({ id, title }: Entry): string {
  return id === undefined || id === title ? title : `${id} ${title}`;
}
