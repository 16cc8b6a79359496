import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { type BuildOptions, build } from "esbuild";
import { PACKAGE_ROOT } from "../../runtime/catalog.ts";
import { listFiles } from "../../system/files.ts";
import { namesIn } from "../../system/paths.ts";
import { portablePath } from "./changes.ts";

/** As deep as runtime/catalog.ts, which finds the package's root from its own place. */
export const CODE_FOLDER = "plugin/src/bundle";

const READ_AT_RUN_TIME = ["commands", "templates", "skills/auto-loop"];

/** The deepest .gitignore wins, so this one undoes OpenCode's, which ignores package.json, and the repository's. */
const GIT_FILES = {
  ".gitignore": "!*\n.DS_Store\nnode_modules\n",
  ".gitattributes": `* text=auto eol=lf linguist-vendored\n${CODE_FOLDER}/* -diff linguist-generated\n`,
};

const SHARED = {
  absWorkingDir: PACKAGE_ROOT,
  outdir: CODE_FOLDER,
  bundle: true,
  // What the source loads late stays out of the host's start-up.
  splitting: true,
  format: "esm",
  platform: "node",
  target: "es2023",
  // The `main` of jsonc-parser hides its imports from a bundler.
  mainFields: ["module", "main"],
  // The checkout has a tsconfig.json and an installed package has none. Both have to give the same bytes.
  tsconfigRaw: {},
  external: ["solid-js", "@opentui/*"],
  // The libraries that are CommonJS expect these two.
  banner: { js: 'import { createRequire as $require } from "node:module"; const require = $require(import.meta.url);' },
  define: { __filename: "import.meta.url" },
  legalComments: "none",
  logLevel: "silent",
  metafile: true,
  write: false,
} satisfies BuildOptions;

const read = (...path: string[]): string => readFileSync(resolve(PACKAGE_ROOT, ...path), "utf8");

/** The bundled libraries' licences ask to travel with their code. */
function licences(inputs: string[]): string {
  const folders = new Set(inputs.flatMap((input) => input.match(/^.*(?:node_modules|\.\.)\/(?:@[^/]+\/)?[^/]+/) ?? []));
  const notices = [...folders].map((folder) => {
    const { name, version, license } = JSON.parse(read(folder, "package.json"));
    const file = namesIn(resolve(PACKAGE_ROOT, folder)).find((entry) => /^licen[sc]e/i.test(entry));
    return `== ${name} ${version} (${license}) ==\n\n${file ? read(folder, file).replaceAll("\r", "").trim() : ""}\n`;
  });
  return [...new Set(notices)].sort().join("\n");
}

/** The plugin as files, by relative path, that need no install: its code and libraries bundled, and its texts. */
export async function bundlePlugin(): Promise<Map<string, string>> {
  const { name, version, description, type, exports } = JSON.parse(read("package.json"));
  const builds = await Promise.all([
    build({ ...SHARED, entryPoints: { server: exports["./server"] }, chunkNames: "server-[hash]", minify: true }),
    // OpenCode finds the imports that it supplies to a terminal plugin by their spelling, spaces included.
    build({ ...SHARED, entryPoints: { tui: exports["./tui"] }, chunkNames: "tui-[hash]" }),
  ]);
  const main = `./${CODE_FOLDER}/server.js`;
  const entries = { ".": main, "./server": main, "./tui": `./${CODE_FOLDER}/tui.js` };
  const packageJson = { name, version, description, private: true, type, main, exports: entries };
  const files = new Map(Object.entries(GIT_FILES));
  files.set("package.json", `${JSON.stringify(packageJson, null, 2)}\n`);
  files.set("LICENSES.txt", licences(builds.flatMap(({ metafile }) => Object.keys(metafile.inputs))));
  for (const { path, text } of builds.flatMap(({ outputFiles }) => outputFiles))
    files.set(portablePath(PACKAGE_ROOT, path), text);
  for (const folder of READ_AT_RUN_TIME)
    for (const path of await listFiles(join(PACKAGE_ROOT, folder), new Set([".DS_Store"])))
      files.set(portablePath(PACKAGE_ROOT, path), read(path));
  return files;
}
