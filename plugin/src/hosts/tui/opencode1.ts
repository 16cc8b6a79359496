import type { TuiPluginApi, TuiToast } from "@opencode-ai/plugin/tui";
import { loadDrawing } from "./drawing.ts";
import { PALETTE_ENTRY, TITLE } from "./menu.ts";
import type { Terminal } from "./panel.ts";

function terminalOf(api: TuiPluginApi): Terminal {
  const { state, ui } = api;
  return {
    conversation() {
      const route = api.route.current;
      const session = route.name === "session" && state.session.get(`${route.params?.sessionID}`);
      if (!session) return undefined;
      const { id, directory } = session;
      const busy = (state.session.status(id)?.type ?? "idle") !== "idle";
      // OpenCode 1 gets an ending as a note in the transcript, so the panel need not keep it in view.
      return { id, directory, busy, seenAt: Number.POSITIVE_INFINITY };
    },

    choose: (title, options) =>
      new Promise((resolve) => {
        const onSelect = ({ value }: Pick<(typeof options)[number], "value">): void => {
          resolve(value);
          ui.dialog.clear();
        };
        ui.dialog.replace(
          () => ui.DialogSelect({ title, options, onSelect }),
          () => resolve(undefined),
        );
      }),

    run(sessionID, { command, loopId }) {
      // A command that names no agent would turn plan into build.
      const last = state.session.messages(sessionID).findLast((message) => message.role === "user");
      const model = last && `${last.model.providerID}/${last.model.modelID}`;
      const speaker = { agent: last?.agent, model, variant: last?.model.variant };
      // The host answers with an error whenever a plugin has dealt with a command, so the answer says nothing.
      return api.client.session.command({ sessionID, command, arguments: loopId, ...speaker });
    },

    toast: (message) => ui.toast({ title: TITLE, message, variant: "info" }),
  };
}

/**
 * The host paints a toast that is older than the transcript underneath it, and so every toast that replaces that one.
 * This befalls a loop started from the home screen. Gives a function that takes the toast down and puts it up again.
 */
function toastRaiser({ event, ui }: TuiPluginApi): () => void {
  let latest: { toast: TuiToast; until: number } | undefined;
  event.on("tui.toast.show", ({ properties: toast }) => {
    latest = { toast, until: Date.now() + (toast.duration ?? 0) };
  });
  return () => {
    if (!latest || latest.until < Date.now()) return;
    ui.toast({ ...latest.toast, duration: 1 });
    setTimeout(() => latest && ui.toast(latest.toast), 10).unref();
  };
}

export async function tui(api: TuiPluginApi): Promise<void> {
  const { panel, line, sidebar } = await loadDrawing(
    terminalOf(api),
    (tone) => api.theme.current[tone === "muted" ? "textMuted" : tone],
  );
  api.lifecycle.onDispose(() => panel.close());
  api.event.on("tui.toast.show", () => panel.refresh());
  const raiseToast = toastRaiser(api);
  api.slots.register({
    // Among the sidebar's own sections, the lowest comes first.
    order: 150,
    slots: {
      app_bottom: () => line({ paddingLeft: 3, paddingBottom: 1 }),
      sidebar_content: sidebar,
      // This slot is filled just as a transcript appears.
      session_prompt_right: () => void setTimeout(raiseToast).unref(),
    },
  });
  const { id: name, title, group: category } = PALETTE_ENTRY;
  api.keymap.registerLayer({
    commands: [{ name, title, category, namespace: "palette", run: () => void panel.openMenu() }],
  });
}
