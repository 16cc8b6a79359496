import { existsSync, statSync } from "node:fs";
import { formatDuration } from "../../basics/quantities.ts";
import { Refusal } from "../../basics/refusal.ts";
import type { ScheduleDefinition } from "../../engine/definition.ts";
import { readLoopFile } from "../../inputs/fetch.ts";
import { handleOf } from "../../messages/describe.ts";
import { nextSlot } from "../../options/calendar.ts";
import { readSlashCommand, type ScheduleCommand } from "../../options/commands/schedule.ts";
import { defineSchedule, isSamePurpose } from "../../options/terms.ts";
import { readWorklist } from "../../plans/worklist.ts";
import { readSettings } from "../../store/settings.ts";
import { resolveTyped } from "../../system/paths.ts";
import { digest } from "../../system/text.ts";
import { commands } from "../catalog.ts";
import { answer, type Call, give, helpFor, liveLoops, ofKind } from "./call.ts";
import { start } from "./launch.ts";

/** Refuses a source that can't work, and gives remarks on one that may. */
function checkSource({ source }: ScheduleDefinition, directory: string): string[] {
  if (!source || source.type === "cmd") return [];
  if (source.type === "each" && readWorklist(directory, source.path).length === 0) {
    throw new Refusal(`The list ${source.path} has no items. Write one on each line.`);
  }
  const path = resolveTyped(directory, source.path);
  if (!existsSync(path))
    return [`${source.path} does not exist yet.${source.type === "watch" ? " Waiting for it." : ""}`];
  if (source.type === "file" && !statSync(path).isFile())
    throw new Refusal(`${source.path} is not a file. --watch takes a folder.`);
  return [];
}

function checkTiming({ timing, expiryMs }: ScheduleDefinition): void {
  const now = Date.now();
  const first = timing.type === "calendar" ? nextSlot(timing.cron, now) : now;
  if (first === undefined) throw new Refusal("That cron pattern names a time that never comes.");
  if (first - now < expiryMs) return;
  const [wait, life] = [formatDuration(first - now), formatDuration(expiryMs)];
  throw new Refusal(
    `The first run would be in ${wait}, and loops expire after ${life}. Raise expiryDays in the settings.`,
  );
}

async function checkSlashCommand({ project }: Call, { text, source }: ScheduleDefinition): Promise<string[]> {
  const { name } = readSlashCommand(text) ?? {};
  if (!name) return [];
  if (commands().some((command) => command.name === name))
    throw new Refusal(`A loop can't run /${name}. Give it the prompt itself.`);
  const found = await project.host.findCommand(name);
  if (found === "out-of-reach")
    throw new Refusal(`This host does not let a plugin run /${name}. Say in words what you want done.`);
  if (found === "unknown") return [`/${name} is no command here, so it is sent as plain text.`];
  // The host would expand what it finds in a command's arguments.
  if (source?.type === "each" || (source && /\{(?:contents|file|output|cmd)\}/.test(text))) {
    throw new Refusal(
      `Text from a file or command is never passed to /${name}. Say in words what you want done with it.`,
    );
  }
  return [];
}

export async function startSchedule(call: Call, command: ScheduleCommand, isBare: boolean): Promise<void> {
  const { host } = call.project;
  const settings = readSettings(host);
  const definition = defineSchedule(command, settings);
  const loopFile = definition.text === "" ? readLoopFile(host, definition.loopFileMaxBytes) : undefined;
  if (command.flags.help || (isBare && !loopFile && !host.bareLoopStarts)) {
    answer(call, helpFor("loop"), "lasting");
    return;
  }
  checkTiming(definition);
  const remarks = [
    ...command.remarks,
    ...checkSource(definition, host.directory),
    ...(await checkSlashCommand(call, definition)),
  ];

  const admit = (): void => {
    const { name, replace } = command.flags;
    const schedules = ofKind(liveLoops(call), "schedule");
    const twins = schedules.filter((loop) =>
      name ? handleOf(loop) === name : isSamePurpose(loop.definition, definition),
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
    // Two purposes may begin with the same words.
    if (others.some((loop) => handleOf(loop) === definition.name)) {
      definition.name += `-${digest(JSON.stringify([definition.text, definition.source])).slice(0, 4)}`;
    }
  };
  await start(call, definition, { remarks, admit });
}
