const ESCAPE = "\x1b";
/** Few fonts have the dot of the host's spinner. */
const RARE_GLYPH = ["⬝", "·"] as const;

interface Style {
  color?: string;
  background?: string;
  bold?: boolean;
}

/** Follows as much of SGR as the hosts use: true colour and bold. */
function restyle(style: Style, parameters: string): Style {
  const codes = parameters.split(";").map(Number);
  let next = { ...style };
  for (let code = codes.shift(); code !== undefined; code = codes.shift()) {
    if (code === 0) next = {};
    if (code === 1 || code === 22) next.bold = code === 1;
    const layer = code < 40 ? "color" : "background";
    if (code === 39 || code === 49) next[layer] = undefined;
    if (code === 38 || code === 48) next[layer] = `rgb(${codes.splice(0, 4).slice(1).join(" ")})`;
  }
  return next;
}

/** Each character gets a cell of its own, so that one from another font can't shift its row. */
function cells(text: string, { color = "inherit", background = "none", bold }: Style): string {
  const style = `color: ${color}; background: ${background}; font-weight: ${bold ? 700 : 400}`;
  const cell = (character: string): string =>
    character === "\n" ? "</div><div>" : `<span style="${style}">&#${character.codePointAt(0)};</span>`;
  return [...text].map(cell).join("");
}

/** A page that looks like a screen which tmux captured with its colours. */
export function screenToHtml(screen: string): string {
  let style: Style = {};
  const runs = `${ESCAPE}[0m${screen.replaceAll(...RARE_GLYPH)}`.split(`${ESCAPE}[`).map((run) => {
    const end = run.indexOf("m");
    style = restyle(style, run.slice(0, end));
    return cells(run.slice(end + 1), style);
  });
  return `<!doctype html><meta charset="utf-8">
<style>
  main { width: max-content; background: #0a0a0a; color: #eee; font: 15px / 18px "DejaVu Sans Mono", Menlo, monospace; }
  div { display: flex; }
  span { width: 9px; height: 18px; white-space: pre; }
</style>
<main><div>${runs.join("")}</div></main>`;
}
