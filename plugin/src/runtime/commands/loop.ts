import { clip } from "../../basics/quantities.ts";
import { isActive, latestOf } from "../../engine/loop.ts";
import { parseLoopCommand } from "../../options/commands/loop.ts";
import { ruleTerms } from "../../options/terms.ts";
import { findRule, listRules } from "../../store/rules.ts";
import { readSettings } from "../../store/settings.ts";
import { answer, type Call, give, helpFor, liveLoops, madeBy, sayNoLoop, showStatus } from "./call.ts";
import { list, stop } from "./control.ts";
import { start } from "./launch.ts";
import { startSchedule } from "./schedule.ts";

function showRules(call: Call): void {
  const { host } = call.project;
  const lines = listRules(host).map((found) => {
    if ("problem" in found) return `${found.name} (broken): ${found.problem}`;
    const { description, objective = "", enabled } = found.rule;
    return `${found.name}${enabled === false ? " (disabled)" : ""}: ${clip(description ?? objective, 80)}\n  from ${found.origin}`;
  });
  const none = `There are no rules. Save one as ${host.projectFolder}/agent-loop/rule_<name>.json. /loop-list shows the running loops.`;
  answer(call, lines.join("\n") || none, "lasting");
}

async function status(call: Call): Promise<void> {
  const live = liveLoops(call);
  const main =
    latestOf(madeBy(live, "rule")) ??
    (live.length > 1 ? undefined : (live[0] ?? latestOf(call.project.loopsOf(call.sessionId))));
  if (main) await showStatus(call, main);
  if (live.length > 1) list(call);
  else if (!main) sayNoLoop(call);
}

export async function loop(call: Call, args: string): Promise<void> {
  const { host } = call.project;
  const command = parseLoopCommand(args);
  switch (command.type) {
    case "help":
      return answer(call, helpFor("loop"), "lasting");
    case "list":
      return showRules(call);
    case "status":
      return status(call);
    case "stop": {
      const ruleLoops = madeBy(liveLoops(call), "rule").filter(isActive);
      if (command.target || ruleLoops.length === 0) return stop(call, command.target);
      give(call, ruleLoops, "cancel");
      if (liveLoops(call).some(isActive)) answer(call, "Scheduled loops are still running. /loop stop all stops them.");
      return;
    }
    case "rule": {
      const rule = command.flags.rule === undefined ? undefined : findRule(host, command.flags.rule);
      await start(call, ruleTerms(command, readSettings(host), rule), {
        remarks: command.remarks,
        typed: command.flags,
      });
      return;
    }
    case "schedule":
      return startSchedule(call, command, args.trim() === "");
  }
}
