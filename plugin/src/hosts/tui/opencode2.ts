import type { Plugin } from "@opencode/plugin/tui";
import type { Element } from "@opentui/solid";
import { LINE_WIDTH } from "../../messages/live/row.ts";
import type { Notice } from "../../runtime/host.ts";
import { plainText } from "../../system/terminal.ts";
import { PLUGIN_ID } from "../common.ts";
import { toastDuration } from "../opencode.ts";
import { CHANNEL } from "../opencode2/rpc.ts";
import { type Colours, type Drawing, loadDrawing } from "./drawing.ts";
import { PALETTE_ENTRY, TITLE } from "./menu.ts";
import type { Terminal } from "./panel.ts";

type Context = Plugin.Context;

type SentNotice = {
  sessionID: string;
  message: string;
  variant: Notice["level"];
  weight?: Notice["weight"];
};

/** The host would take these for the transcript behind a dialog, and close the dialog. */
const PAGING_KEYS = [
  ["pageup", -1, "viewport"],
  ["pagedown", 1, "viewport"],
  ["home", -1, "content"],
  ["end", 1, "content"],
] as const;

function shownSession({ ui }: Context): string | undefined {
  const route = ui.router.current();
  return route.type === "session" ? route.sessionID : undefined;
}

function terminalOf(context: Context): Terminal {
  const { data, ui, client } = context;
  return {
    conversation() {
      const id = shownSession(context);
      const session = id && data.session.get(id);
      if (!session) return undefined;
      // This host has no free way to leave a note in the transcript, so the panel keeps an ending in view.
      const spoke = data.session.message
        .list(id)
        .findLast(({ type, metadata }) => type === "user" && !metadata?.[PLUGIN_ID]);
      const busy = data.session.status(id) === "running";
      return { id, directory: session.location.directory, busy, seenAt: spoke?.time.created ?? 0 };
    },
    choose: (title, options) => ui.dialog.select({ title, options }),
    run: (sessionID, { command, loopId }) => client.session.command({ sessionID, name: command, text: loopId }),
    toast: (message) => ui.toast.show({ title: TITLE, message }),
  };
}

function coloursOf(context: Context): Colours {
  return (tone) => {
    const { text } = context.theme;
    return tone === "text" ? text.base : tone === "muted" ? text.muted : text.feedback[tone].base;
  };
}

/** Only an answer to a command is both `info` and `lasting`, so no dialog opens that the user did not ask for. */
export function needsReader({ text, level, weight }: Notice): boolean {
  return level === "info" && weight === "lasting" && (text.includes("\n") || text.length > LINE_WIDTH);
}

function openReader({ ui, keymap, renderer }: Context, drawing: Drawing, text: string): void {
  const bindKeys = (page: Element): void => {
    const commands = PAGING_KEYS.map(([bind, amount, unit]) => ({ bind, run: () => page.scrollBy(amount, unit) }));
    keymap.layer(() => ({ mode: "global", priority: 1, commands }));
  };
  ui.dialog.show(() => drawing.reader(text, Math.max(3, renderer.height - 8), bindKeys));
  ui.dialog.set({ size: "large", centered: true });
}

function showNotice(context: Context, { sessionID, message, variant, weight }: SentNotice, drawing?: Drawing): void {
  const notice = { text: plainText(message), level: variant, weight };
  const duration = toastDuration(notice);
  if (drawing && shownSession(context) === sessionID && needsReader(notice)) openReader(context, drawing, notice.text);
  else context.ui.toast.show({ title: TITLE, message: notice.text, variant, sessionID, duration });
}

export async function setup(context: Context): Promise<() => void> {
  const { ui, keymap, client } = context;
  const drawing = await loadDrawing(terminalOf(context), coloursOf(context)).catch(() => undefined);
  const { events } = client.rpc(CHANNEL);
  let followedTo: string | undefined;
  const subscriptions = [
    events.on("notice", ({ data }) => {
      drawing?.panel.refresh();
      showNotice(context, data as SentNotice, drawing);
    }),
    events.on("follow", ({ data }) => {
      const { from, to } = data as { from: string; to: string };
      if (shownSession(context) !== from) return;
      ui.router.navigate({ type: "session", sessionID: to });
      // Or each iteration would leave a tab behind. The one that the user opened stays.
      if (from === followedTo) ui.tabs.close(from);
      followedTo = to;
    }),
  ];
  if (drawing) {
    ui.slot({ append: "session.composer.top", render: () => drawing.line({ paddingLeft: 3 }) });
    ui.slot({ append: "sidebar.content", render: drawing.sidebar });
    const entry = { ...PALETTE_ENTRY, palette: true, run: () => drawing.panel.openMenu() } as const;
    keymap.layer(() => ({ mode: "global", commands: [entry] }));
  }
  return () => {
    for (const unsubscribe of subscriptions) unsubscribe();
    drawing?.panel.close();
  };
}
