import { latestOf } from "../../engine/loop.ts";
import { parseTimeboxCommand } from "../../options/commands/timebox.ts";
import { timeboxTerms } from "../../options/terms.ts";
import { readSettings } from "../../store/settings.ts";
import { answer, type Call, give, helpFor, liveLoops, madeBy, showStatus } from "./call.ts";
import { start } from "./launch.ts";

export async function chronoloop(call: Call, args: string): Promise<void> {
  const command = parseTimeboxCommand(args);
  if (command.type === "start") {
    const { message, durationMs, flags, remarks } = command;
    await start(call, timeboxTerms(message, durationMs, flags, readSettings(call.project.host)), {
      remarks,
      typed: flags,
    });
    return;
  }
  const loop = latestOf(madeBy(liveLoops(call), "timebox"));
  if (command.type === "help") answer(call, helpFor("chronoloop"), "lasting");
  else if (!loop) answer(call, "No chronoloop is running in this conversation. Usage: /chronoloop <minutes> [message]");
  else if (command.type === "cancel") give(call, [loop], "cancel");
  else await showStatus(call, loop);
}
