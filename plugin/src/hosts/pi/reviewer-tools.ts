import { readdir, realpath } from "node:fs/promises";
import { isAbsolute, relative, resolve, sep } from "node:path";
import { z } from "zod";
import { KB, MB } from "../../basics/quantities.ts";
import { readContents } from "../../inputs/contents.ts";
import { validate } from "../../options/validate.ts";
import { jsonSchemaOf } from "../../runtime/catalog.ts";
import { git } from "../../system/git.ts";
import { gitRoot } from "../../system/paths.ts";
import { firstBytes } from "../../system/utf8.ts";

const RESULT_BYTES = 50 * KB;
const READ_BYTES = 4 * MB;
const SECRETS = /\.env(?:\.[^\\/]*)?$/;
const NOT_SECRETS = [":(exclude)*.env", ":(exclude)*.env.*"];

const INPUTS = {
  read: z.object({ path: z.string(), line: z.int().min(1).default(1) }).describe("Read a file, from a line on."),
  ls: z.object({ path: z.string().default(".") }).describe("List a folder."),
  grep: z.object({ pattern: z.string() }).describe("Search the project for an extended regular expression."),
};

export const REVIEWER_TOOLS = Object.entries(INPUTS).map(([name, input]) => {
  const { description, ...parameters } = jsonSchemaOf(input);
  return { name, description: `${description}`, parameters };
});

/** Links are followed first, so that none leads out of the project or to a secret. */
async function allowedPath(directory: string, typed: string): Promise<string> {
  const path = await realpath(resolve(directory, typed));
  const inside = relative(await realpath(gitRoot(directory) ?? directory), path);
  if (inside.split(sep)[0] === ".." || isAbsolute(inside)) throw new Error(`${typed} is outside the project.`);
  if (SECRETS.test(inside)) throw new Error(`${typed} may hold secrets, and is not shown.`);
  return path;
}

async function read(directory: string, { path, line }: z.output<typeof INPUTS.read>): Promise<string> {
  const contents = await readContents(await allowedPath(directory, path), READ_BYTES);
  if (contents.kind !== "text") throw new Error(`${path} is not a text file.`);
  const numbered = contents.text.split("\n").map((text, index) => `${index + 1}: ${text}`);
  return numbered.slice(line - 1).join("\n");
}

async function list(directory: string, { path }: z.output<typeof INPUTS.ls>): Promise<string> {
  const entries = await readdir(await allowedPath(directory, path), { withFileTypes: true });
  return entries.map((entry) => `${entry.name}${entry.isDirectory() ? "/" : ""}`).join("\n");
}

function grep(directory: string, { pattern }: z.output<typeof INPUTS.grep>): Promise<string> {
  const args = ["grep", "--no-index", "--exclude-standard", "--no-color", "-InE", "-e", pattern, "--", ...NOT_SECRETS];
  // Exit code 1 means no match.
  return git(directory, args, { maxBytes: 2 * RESULT_BYTES }).catch((error) =>
    error.code === 1 ? "" : Promise.reject(error),
  );
}

function dispatch(directory: string, name: string, input: unknown): Promise<string> {
  if (name === "read") return read(directory, validate(INPUTS.read, input, name));
  if (name === "ls") return list(directory, validate(INPUTS.ls, input, name));
  if (name === "grep") return grep(directory, validate(INPUTS.grep, input, name));
  throw new Error(`There is no tool "${name}". A reviewer can only read.`);
}

/** Rejects with a message for the model. */
export async function runReviewerTool(directory: string, name: string, input: unknown): Promise<string> {
  const whole = await dispatch(directory, name, input);
  const shown = firstBytes(whole, RESULT_BYTES);
  return shown === whole ? whole || "(nothing)" : `${shown}\n[cut here]`;
}
