import type { Plugin } from "@opencode/plugin/tui";
import type { Notice } from "../../runtime/host.ts";
import { PLUGIN_ID, toastDuration } from "../opencode.ts";
import { CHANNEL } from "../opencode2/rpc.ts";

function setup(context: Plugin.Context): void {
  const { events } = context.client.rpc(CHANNEL);
  events.on("notice", ({ data }) => {
    const { sessionID, message, variant, weight } = data as {
      sessionID: string;
      message: string;
      variant: Notice["level"];
      weight?: Notice["weight"];
    };
    context.ui.toast.show({
      title: "Auto Loop",
      message,
      variant,
      sessionID,
      duration: toastDuration({ text: message, weight }),
    });
  });
  events.on("follow", ({ data }) => {
    const { from, to } = data as { from: string; to: string };
    const route = context.ui.router.current();
    if (route.type === "session" && route.sessionID === from)
      context.ui.router.navigate({ type: "session", sessionID: to });
  });
}

export default { id: PLUGIN_ID, setup };
