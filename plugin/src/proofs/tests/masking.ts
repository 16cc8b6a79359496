// Tells code from comments and strings, in any language, by the few ways that languages write them.

const HASHED = /\.(pyi?|rb|rake|(ba|z)?sh|p[lm]|r|exs?|jl|nim|tcl|ps1|toml|ya?ml|cmake|mk)$|(^|\/)[^./]+$/i;

const IN_QUOTES = String.raw`"""[^]*?"""|"(?:\\[^]|[^"\\\n])*"`;
const IN_APOSTROPHES = String.raw`'''[^]*?'''|'(?:\\.|[^'\\\n])*'`;
const SLASHED = String.raw`(?<!\\)(\/\/.*|\/\*[^]*?\*\/)`;

/** In each, the first group is a comment, and any other match a string. */
const SYNTAXES = {
  hashed: String.raw`((?<!\S)#.*)|${IN_QUOTES}|${IN_APOSTROPHES}`,
  slashed: String.raw`${SLASHED}|${IN_QUOTES}|${IN_APOSTROPHES}|\x60(?:\\[^]|[^\x60\\])*\x60`,
  // A string may span lines, and a lone apostrophe begins a lifetime.
  rust: String.raw`${SLASHED}|\bb?r(#*)"[^]*?"\2|"(?:\\[^]|[^"\\])*"|'(?:\\.[^']*|[^'\\])'`,
};

/** Stands for a character inside a string. */
export const IN_STRING = "§";

/** The text with spaces for its comments, and IN_STRING for what its strings hold. Everything stays in its place. */
export function masked(path: string, text: string): string {
  const syntax = SYNTAXES[path.endsWith(".rs") ? "rust" : HASHED.test(path) ? "hashed" : "slashed"];
  return text.replace(new RegExp(syntax, "g"), (found, comment) =>
    comment ? found.replace(/./g, " ") : `"${found.slice(1, -1).replace(/./g, IN_STRING)}"`,
  );
}
