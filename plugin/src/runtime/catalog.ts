import { existsSync, readdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { z } from "zod";
import { shapeOf } from "../options/schemas.ts";
import { keysWhere } from "../options/table.ts";
import { PACKAGE_ROOT } from "../system/package.ts";
import { type Layout, projectFolders } from "../system/paths.ts";

interface Page {
  name: string;
  description: string;
  path: string;
  body: string;
}

// These files are our own, so their front matter is known to be plain, and no YAML parser has to load at start-up.
function readPage(name: string, path: string): Page {
  const [, head = "", body = ""] = readFileSync(path, "utf8").match(/^---\r?\n(.*?)\n---\r?\n(.*)$/s) ?? [];
  return { name, path, description: head.match(/^description: (.*)$/m)?.[1] ?? "", body: body.trim() };
}

/** The slash commands. Each body is the command's help. */
export function commands(): Page[] {
  const folder = join(PACKAGE_ROOT, "commands");
  return readdirSync(folder)
    .filter((file) => file.endsWith(".md"))
    .map((file) => readPage(file.slice(0, -".md".length), join(folder, file)));
}

/** Our skill, unless the team or the user has a copy where the host looks for one: theirs wins. */
export function skill(layout: Layout): Page | undefined {
  const file = join("skills", "auto-loop", "SKILL.md");
  const shared = [...projectFolders(layout).map((folder) => dirname(folder)), homedir()].flatMap((folder) =>
    [".agents", ".claude"].map((name) => join(folder, name)),
  );
  const theirs = [...projectFolders(layout), ...shared, layout.userFolder].some((folder) =>
    existsSync(join(folder, file)),
  );
  return theirs ? undefined : readPage("auto-loop", join(PACKAGE_ROOT, file));
}

export const TOOL_KEYS = keysWhere(({ tool }) => tool !== undefined);

/** Every model request carries these tools, loop or no loop, so their text is kept short. */
export const TOOLS = {
  "auto-loop": {
    description: "Start a loop that re-prompts you until the task is done. Only when the user asks for one.",
    input: z.object({
      task: z.string(),
      ...shapeOf(TOOL_KEYS, ({ value, repeats, tool }) => {
        const plain = repeats ? z.array(z.string()) : value ? z.number() : z.boolean();
        return tool ? plain.describe(tool) : plain;
      }),
    }),
  },
  "cancel-auto-loop": { description: "Cancel the loop, when the user asks.", input: z.object({}) },
} as const;

export function jsonSchemaOf(input: z.ZodType): Record<string, unknown> {
  const { $schema: _, ...schema } = z.toJSONSchema(input, { io: "input" });
  return schema;
}
