// Starts the mod's child. What this writes on standard error, the user reads.
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";

const root = new URL("../../../../../", import.meta.url);
/** The copy that `auto-loop init` makes has this, and no source. */
const bundle = new URL("plugin/src/bundle/claude.js", root);

function fail(reason) {
  console.error(reason);
  process.exit(1);
}

async function load() {
  if (existsSync(bundle)) return import(bundle.href);
  // The runtime loads most libraries late, and would find one missing only then.
  const { dependencies } = JSON.parse(readFileSync(new URL("package.json", root), "utf8"));
  const folders = createRequire(import.meta.url).resolve.paths("jiti");
  const missing = Object.keys(dependencies).filter((name) => !folders.some((at) => existsSync(`${at}/${name}`)));
  if (missing.length > 0)
    fail(`Dependencies are missing, such as ${missing[0]}. Run "npm install --omit=dev" in ${fileURLToPath(root)}`);
  const { createJiti } = await import("jiti");
  return createJiti(import.meta.url).import("./child/main.ts");
}

const [major, minor] = process.versions.node.split(".").map(Number);
if (major < 20 || (major === 20 && minor < 17))
  fail(`It needs Node 20.17 or later, and ${process.execPath} is ${process.version}.`);
load()
  .then(({ main }) => main())
  .catch((error) => fail(error.message));
