#!/usr/bin/env node
// The package is TypeScript with no build, which Node 20 can't run, and no later Node runs under node_modules.
// So this bundles the command on first use, and keeps the bundle and V8's code for it in the user's cache folder.
// It is CommonJS because Node takes a quarter longer to start with its module loader.
const {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} = require("node:fs");
const { dirname, join } = require("node:path");
const { pathToFileURL } = require("node:url");
const { Script } = require("node:vm");

const source = dirname(__dirname);
const cacheHome = process.env.XDG_CACHE_HOME || join(require("node:os").homedir(), ".cache");
const cacheFile = join(cacheHome, "auto-loop", source.replace(/\W+/g, "-").slice(-200));

/** The latest ctime at or under `path`. An installer can set a file's mtime, but not its ctime. */
function changedAt(path) {
  const stats = statSync(path, { throwIfNoEntry: false });
  const inside = stats?.isDirectory() ? readdirSync(path).map((name) => changedAt(`${path}/${name}`)) : [];
  return Math.max(stats?.ctimeMs ?? 0, ...inside);
}
// An installed package changes only as a whole.
const watched = [join(source, "..", "..", "package.json"), ...(source.includes("node_modules") ? [] : [source])];
const stamp = JSON.stringify([source, process.version, process.arch, watched.map(changedAt)]);

async function bundle() {
  const { build, stop } = require("esbuild");
  const { outputFiles } = await build({
    entryPoints: [join(source, "cli", "main.ts")],
    ...{ bundle: true, write: false, platform: "node", target: "es2023", minify: true, logLevel: "silent" },
    // The `main` of jsonc-parser hides its imports from a bundler.
    mainFields: ["module", "main"],
    tsconfigRaw: {},
    external: ["esbuild"],
    supported: { "dynamic-import": false },
    // This file is as deep as system/package.ts, which finds the package's root from its own place.
    define: { "import.meta.url": JSON.stringify(pathToFileURL(__filename).href) },
  }).finally(stop);
  return `(function (module, require, __filename) {"use strict";${outputFiles[0].text}\n})`;
}

/** The file is the stamp, the code and V8's data, with a zero byte after each of the first two. */
async function load() {
  try {
    const bytes = readFileSync(cacheFile);
    const [start, end] = [bytes.indexOf(0) + 1, bytes.indexOf(0, bytes.indexOf(0) + 1)];
    if (end > 0 && bytes.toString("utf8", 0, start - 1) === stamp)
      return { code: bytes.toString("utf8", start, end), cachedData: bytes.subarray(end + 1) };
  } catch {}
  return { code: await bundle().catch(() => undefined) };
}

function save(code, script) {
  const draft = `${cacheFile}.${process.pid}`;
  try {
    mkdirSync(dirname(cacheFile), { recursive: true, mode: 0o700 });
    writeFileSync(draft, Buffer.concat([Buffer.from(`${stamp}\0${code}\0`), script.createCachedData()]));
    renameSync(draft, cacheFile);
  } catch {
    // Without a cache each start is only slower.
    if (existsSync(draft)) rmSync(draft);
  }
}

function evaluate(code, cachedData) {
  const script = new Script(code, { filename: "auto-loop", cachedData });
  // Saved at exit, when V8's data also holds the functions that were compiled during the run.
  if (!cachedData || script.cachedDataRejected) process.once("exit", () => save(code, script));
  const module = {};
  script.runInThisContext()(module, require, __filename);
  return module.exports;
}

async function start() {
  const { code, cachedData } = await load();
  // esbuild is a native program, which an install may lack. jiti is slower, and runs anywhere.
  const { main } = code ? evaluate(code, cachedData) : await require("jiti").createJiti(__filename).import("./main.ts");
  await main(process.argv.slice(2));
}

void start();
