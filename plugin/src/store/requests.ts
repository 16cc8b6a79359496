// OpenCode and Pi can be reached only by a slash command. So `auto-loop run` leaves what it asks for in a file, and
// sends nothing but that file's name.

import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { Refusal } from "../basics/refusal.ts";
import type { ModelMove } from "../engine/events.ts";
import type { Assignment } from "../engine/family.ts";
import type { GoalRequest } from "../options/commands/goal.ts";
import type { Options } from "../options/table.ts";
import type { Task } from "../plans/task.ts";
import type { RunWay } from "./formats/format-2.ts";
import { stateHome } from "./private-folder.ts";

/** Goes with the resume of a loop that has completed. */
export interface StageRequest {
  /** Where its plan is, unless it has one. A task that is ticked there stands for its work so far, in `commit`. */
  plan: string;
  commit?: string;
  /** For a loop that has written that plan, the flags to work through it with. */
  flags?: Options;
  followUps?: Task[];
  remarks: string[];
  /** No user has asked for it, so a limit that is spent stays spent. */
  isUnasked: boolean;
}

export type ShellRequest = GoalRequest & {
  run?: RunWay;
  isAnswer?: boolean;
  assignment?: Assignment;
  stage?: StageRequest;
  move?: ModelMove;
};

const folder = (): string => join(stateHome(), "requests");
const pathOf = (id: string): string => join(folder(), `${basename(id)}.json`);

/** Gives the request's id. */
export function leaveRequest(request: ShellRequest): string {
  const id = randomUUID();
  mkdirSync(folder(), { recursive: true, mode: 0o700 });
  writeFileSync(pathOf(id), JSON.stringify(request));
  return id;
}

export function isUntaken(id: string): boolean {
  return existsSync(pathOf(id));
}

export function dropRequest(id: string): void {
  rmSync(pathOf(id), { force: true });
}

/** A request is taken once. */
export function takeRequest(id: string): ShellRequest {
  if (!isUntaken(id)) throw new Refusal(`There is no request ${id} in ${folder()}.`);
  const request: ShellRequest = JSON.parse(readFileSync(pathOf(id), "utf8"));
  dropRequest(id);
  return request;
}
