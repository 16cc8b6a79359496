import { isDeepStrictEqual } from "node:util";
import type { Element } from "@opentui/solid";
import type { Row, Tone } from "../../messages/live/row.ts";
import { TITLE } from "./menu.ts";
import { BLANK, Panel, type Screen, type Terminal } from "./panel.ts";

/** The host's colour for a tone, in its current theme. */
export type Colours = (tone: Tone) => unknown;

export interface Drawing {
  panel: Panel;
  line(padding: object): Element | undefined;
  sidebar(): Element | undefined;
  /** The body of a dialog that scrolls. `onOpen` gets the part that does. */
  reader(text: string, rows: number, onOpen: (page: Element) => void): Element | undefined;
}

/** Rejects where the host can't supply its rendering modules, as for a package that it installed from git. */
export async function loadDrawing(terminal: Terminal, colourOf: Colours): Promise<Drawing> {
  // The hosts find these imports by their text.
  const { catchError, createEffect, createSignal } = await import("solid-js");
  const { createElement, spread } = await import("@opentui/solid");

  const [screen, setScreen] = createSignal<Screen>(BLANK, { equals: isDeepStrictEqual });
  const panel = new Panel(terminal, setScreen);

  function element(tag: Parameters<typeof createElement>[0], properties: object): Element {
    const made = createElement(tag);
    spread(made, properties);
    return made;
  }

  function text(row: Row, wrapMode: "none" | "word" = "word", bold = false): Element {
    const spans = row.length > 0 ? row : [{ text: " ", tone: "text" as const }];
    const children = spans.map(({ text, tone }) =>
      element("span", { style: { fg: colourOf(tone), bold }, children: text }),
    );
    return element("text", { wrapMode, children });
  }

  /** An error that reached the host would replace its whole screen. */
  const guarded = (draw: () => Element): Element | undefined => catchError(draw, () => panel.close());

  /** Out of the layout while it has no rows, so that it leaves no gap. */
  function box(rows: () => Row[], draw: (rows: Row[]) => Element[], padding: object = {}): Element {
    return element("box", {
      ...padding,
      flexShrink: 0,
      get visible() {
        return rows().length > 0;
      },
      get children() {
        return draw(rows());
      },
    });
  }

  const title: Row = [{ text: TITLE, tone: "text" }];
  return {
    panel,
    line: (padding) =>
      guarded(() => {
        // It reads the conversation, and so runs again when the route or the conversation changes.
        createEffect(() => panel.refresh());
        return box(
          () => screen().line,
          (rows) => rows.map((row) => text(row, "none")),
          padding,
        );
      }),
    sidebar: () =>
      guarded(() =>
        box(
          () => screen().sidebar,
          (rows) => [text(title, "none", true), ...rows.map((row) => text(row))],
        ),
      ),
    reader: (body, rows, onOpen) =>
      guarded(() => {
        const heading = [text(title, "none", true), text([{ text: "↑↓ scroll · esc close", tone: "muted" }])];
        const page = element("scrollbox", {
          maxHeight: rows,
          // Or a short text would get all the rows too.
          contentOptions: { minHeight: 0 },
          focused: true,
          children: text([{ text: body, tone: "text" }]),
        });
        onOpen(page);
        return element("box", {
          paddingLeft: 2,
          paddingRight: 2,
          paddingBottom: 1,
          gap: 1,
          children: [
            element("box", { flexDirection: "row", justifyContent: "space-between", children: heading }),
            page,
          ],
        });
      }),
  };
}
