import { messageOf, Refusal } from "../../basics/refusal.ts";
import { catchUp } from "../recovery.ts";
import { answer, type Call, helpFor } from "./call.ts";
import { accept, list, now, pause, resume, stop } from "./control.ts";
import { autoLoop, cancel, draftPlan, showHelp } from "./goal.ts";
import { report, restore } from "./history.ts";
import { loop } from "./loop.ts";
import { tell } from "./tell.ts";
import { chronoloop } from "./timebox.ts";

/** One for each file in commands/. */
export const HANDLERS: Record<string, (call: Call, args: string) => void | Promise<void>> = {
  "auto-loop": autoLoop,
  "auto-loop-help": showHelp,
  "cancel-auto-loop": cancel,
  chronoloop,
  loop,
  "loop-accept": accept,
  "loop-list": list,
  "loop-now": now,
  "loop-pause": pause,
  "loop-plan": draftPlan,
  "loop-report": report,
  "loop-restore": restore,
  "loop-resume": resume,
  "loop-stop": stop,
  "loop-tell": tell,
};

export async function runCommand(call: Call, name: string, args: string): Promise<"answered" | "refused"> {
  const { project, sessionId } = call;

  try {
    project.background.attempt(() => {
      call.woken = catchUp(project, project.conversation(sessionId).state.id);
    });
    for (const text of project.newDamage()) project.notify(sessionId, { level: "warning", text });
    if (args.trim() === "--help" && !name.startsWith("auto-loop")) answer(call, helpFor(name), "lasting");
    else await HANDLERS[name]?.(call, args.trim());
    return "answered";
  } catch (error) {
    project.notify(sessionId, {
      level: "error",
      text: error instanceof Refusal ? error.message : `/${name} failed: ${messageOf(error)}`,
    });
    return "refused";
  } finally {
    await project.noticesShown();
  }
}
