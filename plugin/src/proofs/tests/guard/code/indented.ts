import type { Syntax, Token } from "./syntax.ts";

/** `r"a" "b"` is the string `"ab"`, and formatters split and join such strings freely. */
export function joinStrings(tokens: Token[]): Token[] {
  const isQuoted = (token: Token | undefined): boolean => token?.type === "string" && token.text.startsWith('"');
  const bare = tokens.filter(({ text }, index) => !(/^[ruf]{1,2}$/i.test(text) && isQuoted(tokens[index + 1])));
  const pieces: string[] = [];
  return bare.flatMap((token, index) => {
    if (!isQuoted(token)) return token;
    pieces.push(token.text.slice(1, -1));
    return isQuoted(bare[index + 1]) ? [] : { ...token, text: `"${pieces.splice(0).join("")}"` };
  });
}

/** Puts braces around indented blocks and a semicolon after each statement. */
export function addBraces(tokens: Token[], { opener, keywords }: NonNullable<Syntax["blocks"]>): Token[] {
  const result: Token[] = [];
  const open: number[] = [];
  let head: Token | undefined;
  let pending = false;
  let depth = 0;

  const add = (text: string): void => {
    result.push({ type: "mark", text, line: result.at(-1)?.line ?? 1 });
  };
  const openBlock = (): void => {
    add("{");
    open.push(head?.indent ?? 0);
    pending = false;
  };
  const endLine = (nextIndent: number): void => {
    if (pending) openBlock();
    else if (head && head.text !== "@") add(";");
    for (; (open.at(-1) ?? -1) >= nextIndent; open.pop()) {
      add("}");
      add(";");
    }
  };

  for (const token of tokens) {
    if (token.indent !== undefined && depth === 0 && token.text !== "." && result.at(-1)?.text !== ",") {
      endLine(token.indent);
      head = token;
      pending = keywords.test(token.text);
    }
    result.push({ ...token, indent: undefined });
    if ("([{".includes(token.text)) depth++;
    else if (")]}".includes(token.text)) depth = Math.max(0, depth - 1);
    else if (token.text === opener && depth === 0 && opener === "do") pending = true;
    else if (token.text === opener && depth === 0 && pending) openBlock();
  }
  endLine(0);
  return result;
}
