import { existsSync, statSync } from "node:fs";
import { formatDuration } from "../../basics/quantities.ts";
import { Refusal } from "../../basics/refusal.ts";
import type { Definition, Schedule } from "../../engine/definition.ts";
import { define } from "../../engine/presets.ts";
import { readLoopFile } from "../../inputs/fetch.ts";
import { readWorklist } from "../../inputs/lists.ts";
import { handleOf } from "../../messages/describe.ts";
import { nextSlot } from "../../options/calendar.ts";
import type { ScheduleCommand } from "../../options/commands/schedule.ts";
import { readSlashCommand } from "../../options/slash-command.ts";
import type { Options } from "../../options/table.ts";
import { purposeKey, scheduleTerms } from "../../options/terms.ts";
import { readSettings } from "../../store/settings.ts";
import { resolveTyped } from "../../system/paths.ts";
import { digest } from "../../system/text.ts";
import { commands } from "../catalog.ts";
import { answer, type Call, give, helpFor, liveLoops, madeBy } from "./call.ts";
import { start } from "./launch.ts";

/** Refuses a source that can't work, and gives remarks on one that may. */
async function checkSource({ work }: Definition, directory: string): Promise<string[]> {
  if (work.type === "list") {
    if ((await readWorklist(directory, work.path)).length > 0) return [];
    throw new Refusal(`The list ${work.path} has no items. Write one on each line.`);
  }
  const input = work.type === "task" && work.input;
  if (!input || !("path" in input)) return [];
  const path = resolveTyped(directory, input.path);
  if (!existsSync(path)) return [`${input.path} does not exist yet.${input.type === "file" ? "" : " Waiting for it."}`];
  if (input.type === "file" && !statSync(path).isFile())
    throw new Refusal(`${input.path} is not a file. --watch takes a folder.`);
  return [];
}

function checkTiming({ timing, expiryMs }: Schedule): void {
  const now = Date.now();
  const first = timing.type === "calendar" ? nextSlot(timing.cron, now) : now;
  if (first === undefined) throw new Refusal("That cron pattern names a time that never comes.");
  if (first - now < expiryMs) return;
  const [wait, life] = [formatDuration(first - now), formatDuration(expiryMs)];
  throw new Refusal(
    `The first run would be in ${wait}, and loops expire after ${life}. Raise expiryDays in the settings.`,
  );
}

async function checkSlashCommand({ project }: Call, { text, work }: Definition): Promise<string[]> {
  const { name } = readSlashCommand(text) ?? {};
  if (!name) return [];
  if (commands().some((command) => command.name === name))
    throw new Refusal(`A loop can't run /${name}. Give it the prompt itself.`);
  const found = (await project.host.findCommand?.(name)) ?? "out-of-reach";
  if (found === "out-of-reach")
    throw new Refusal(`This host does not let a plugin run /${name}. Say in words what you want done.`);
  if (found === "unknown") return [`/${name} is no command here, so it is sent as plain text.`];
  // The host would expand what it finds in a command's arguments.
  const passesFetchedText = work.type !== "task" || (work.input && /\{(?:contents|file|output|cmd)\}/.test(text));
  if (passesFetchedText) {
    throw new Refusal(
      `Text from a file or command is never passed to /${name}. Say in words what you want done with it.`,
    );
  }
  return [];
}

export async function startSchedule(call: Call, command: ScheduleCommand, isBare: boolean): Promise<void> {
  const { host } = call.project;
  const settings = readSettings(host);
  const definition = define(scheduleTerms(command, settings));
  const { trigger, work } = definition;
  const loopFile = work.type === "task" && work.input?.type === "loop-file" && readLoopFile(host, work.input.maxBytes);
  if (command.flags.help || (isBare && !loopFile && !host.maintenance)) {
    answer(call, helpFor("loop"), "lasting");
    return;
  }
  if (trigger.type === "schedule") checkTiming(trigger);
  const remarks = [
    ...command.remarks,
    ...(await checkSource(definition, host.directory)),
    ...(await checkSlashCommand(call, definition)),
  ];

  const admit = (): Options => {
    const { name, replace } = command.flags;
    const schedules = madeBy(liveLoops(call), "schedule");
    const twins = schedules.filter((loop) =>
      name ? handleOf(loop) === name : purposeKey(loop.definition) === purposeKey(definition),
    );
    const [twin] = twins;
    if (twin && !replace) {
      throw new Refusal(
        `Loop ${handleOf(twin)} is there already (${twin.status}). Add --replace to start it anew, or --name for a second one.`,
      );
    }
    const others = schedules.filter((loop) => !twins.includes(loop));
    if (others.length >= settings.maxLoops)
      throw new Refusal(`This conversation has ${others.length} loops, which is the limit. Stop one first.`);
    if (twin) give(call, twins, "cancel");
    // A default name comes from the prompt's first words, so two different schedules may get the same one.
    const isTaken = others.some((loop) => handleOf(loop) === definition.options.name);
    return isTaken ? { name: `${definition.options.name}-${digest(purposeKey(definition)).slice(0, 4)}` } : {};
  };
  await start(call, definition, { remarks, admit, typed: command.flags });
}
