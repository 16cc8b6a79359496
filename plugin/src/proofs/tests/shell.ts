export interface SimpleCommand {
  words: string[];
  /** Another command reads its output. */
  piped: boolean;
}

const TOKEN = /\$\(|&&|\|\||\d?[<>]+&?|&>|[;&|()`\n]|(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|\$(?!\()|[^\s;&|()<>`"'\\$])+/gs;

/** The commands of a shell script, their words without quotes. This finds what a script names: nothing is run from it. */
export function shellCommands(script: string): SimpleCommand[] {
  const commands: SimpleCommand[] = [{ words: [], piped: false }];
  const text = script.replace(/\\\r?\n/g, " ").replace(/(^|\s)#.*/g, "$1");
  // `$(dirname …)` is how a script names its own folder, so it is read as ".".
  for (const [token] of text.replace(/\$\(dirname [^)]*\)/g, ".").matchAll(TOKEN)) {
    const current = commands.at(-1) as SimpleCommand;
    current.piped ||= token === "|";
    if (/^(\$\(|&&|\|\||[;&|()`\n])$/.test(token)) commands.push({ words: [], piped: false });
    else current.words.push(token.replace(/"((?:\\.|[^"\\])*)"|'([^']*)'/gs, "$1$2"));
  }
  return commands.filter(({ words }) => words.length > 0);
}
