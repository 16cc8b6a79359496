// A plan's checks are run in a shell, so a sentence must never pass for one.

const PROGRAMS =
  `npm npx pnpm yarn bun bunx deno node tsc vitest jest eslint make just go golangci-lint cargo python python3
  pytest uv poetry tox ruff mypy mvn gradle dotnet swift flutter dart mix bundle rake rspec ruby php composer cmake ctest
  docker git sh bash test grep diff cmp cd true false exit`.split(/\s+/);
const PROSE = /\s(?:an|the|that|sure|should|must|is|are|to|and|it|passes|works|exists)(?:\s|$)|\w\.$/;
const SHELL_SYNTAX = /^\.{0,2}\/|\s(?:--?[a-z]|&&|\|)/;
const FILE_NAME = /^(?!\.{0,2}\/)\S+\.(?!sh$)\w+$/;
const QUOTED = /^(?:run |[\w /-]{1,30}: )?`([^`]+)`(?: (?:passes|succeeds|(?:must|should) pass))?\.?$/i;

/** For a place where a command is expected, so that any program will do. */
export function commandOrNone(text: string): string[] {
  const quoted = QUOTED.exec(text)?.[1]?.trim();
  if (quoted) return FILE_NAME.test(quoted) ? [] : [quoted];
  const unquoted = text.replace(/"[^"]*"|'[^']*'/g, '""');
  return /^(?:[a-z./~$([!]|[A-Z_]+=)/.test(text) && !PROSE.test(unquoted) && !unquoted.includes("`") ? [text] : [];
}

/** For running text, where a command has backticks, a well-known program or a shell's syntax. */
export function plainCommand(text: string): string[] {
  const [program = ""] = text.replace(/^(?:[A-Z_]+=\S* )+/, "").split(" ", 1);
  const isPlain = QUOTED.test(text) || PROGRAMS.includes(program) || SHELL_SYNTAX.test(text);
  return isPlain ? commandOrNone(text) : [];
}

/** A command a line, unless the lines need each other. */
export function commandsOfScript(script: string): string[] {
  const lines = script
    .replace(/\\\n\s*/g, "")
    .split("\n")
    .map((line) => line.trim())
    .filter((line) => line !== "" && !line.startsWith("#"));
  const prompted = lines.filter((line) => line.startsWith("$ ")).map((line) => line.slice(2));
  const commands = prompted.length > 0 ? prompted : lines;
  const isOneScript = commands.some((line) =>
    /^(?:(?:cd|export|source|\.|if|for|while) [^&]*$|\w+=\S*$)|<</.test(line),
  );
  return isOneScript ? [["set -e", ...commands].join("\n")] : commands.filter((line) => !/^[A-Z][a-z]* /.test(line));
}
