const OPERATOR = /^(&&|\|\||[;&|()])$/;

/**
 * The words and operators of a shell script, without quotes or comments. A line break reads as `;`.
 * This is for finding what a script names and for comparing two scripts. Nothing is ever run from it.
 */
export function shellWords(script: string): string[] {
  const text = script.replace(/\\\r?\n/g, " ");
  const words: string[] = [];
  let word = "";
  let quote = "";
  let substitutions = 0;
  const endWord = (): void => {
    if (word !== "") words.push(word);
    word = "";
  };
  for (let at = 0; at < text.length; at++) {
    const char = text[at] as string;
    if (char === "\r") continue;
    if (char === "\\") word += /[\s"'$;()]/.test(text[at + 1] ?? "") ? text[++at] : "/";
    else if (char === "(" && quote !== "'" && (substitutions > 0 || text[at - 1] === "$")) {
      substitutions++;
      word += char;
    } else if (substitutions > 0) {
      if (char === ")") substitutions--;
      if (char !== '"' && char !== "'") word += char;
    } else if (char === quote) quote = "";
    else if (quote) word += char;
    else if (char === '"' || char === "'") quote = char;
    else if (char === "#" && word === "") while (at + 1 < text.length && text[at + 1] !== "\n") at++;
    else if (/[\s;&|()]/.test(char)) {
      endWord();
      if (/[&|]/.test(char) && text[at + 1] === char) words.push(char + text[++at]);
      else if (/[&|()]/.test(char)) words.push(char);
      else if (/[;\n]/.test(char) && !/^(&&|\|\||[;|(]|then|do|\{)$/.test(words.at(-1) ?? ";")) words.push(";");
    } else word += char;
  }
  endWord();
  return words.at(-1) === ";" ? words.slice(0, -1) : words;
}

/** The simple commands of a script. The brackets of a subshell come as commands of their own. */
export function shellCommands(script: string): string[][] {
  const commands: string[][] = [[]];
  for (const word of shellWords(script)) {
    if (!OPERATOR.test(word)) commands.at(-1)?.push(word);
    else commands.push(word === "(" || word === ")" ? [word] : [], []);
  }
  return commands.filter((command) => command.length > 0);
}

/** The values that follow any of the given options, as `--option value` or `--option=value`. */
export function optionValues(args: string[], option: RegExp): string[] {
  return args.flatMap((arg, index) => {
    const [name = "", value = args[index + 1]] = arg.split("=");
    return option.test(name) && value !== undefined ? [value] : [];
  });
}

/** The arguments that are neither options nor the value of one of the given options. */
export function operands(args: string[], takesValue: RegExp): string[] {
  return args.filter((arg, index) => !arg.startsWith("-") && !takesValue.test(args[index - 1] ?? ""));
}
