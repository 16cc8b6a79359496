export interface Activity {
  at: number;
  /** A tool call of the agent's, or what the loop does to judge the work. */
  type: "tool" | "check";
  text: string;
}

/** What says most about a call, under the names that the hosts' tools have for it. */
const GIST_FIELDS = ["command", "cmd", "pattern", "query", "filePath", "file_path", "path", "url", "description"];

function gistOf(input: unknown): string {
  if (typeof input === "string") return input;
  if (Array.isArray(input)) return input.map(gistOf).filter(Boolean).join(" ");
  const fields: Record<string, unknown> = Object(input);
  const found = [...GIST_FIELDS.map((name) => fields[name]), ...Object.values(fields)];
  return found.find((value) => typeof value === "string") ?? "";
}

/** As `bash: npm test`. Paths in the project are shown from its folder. */
export function describeCall(name: string, input: unknown, directory: string): string {
  const gist = gistOf(input).replaceAll(`${directory}/`, "").replaceAll(`${directory}\\`, "");
  return gist ? `${name}: ${gist}` : name;
}
