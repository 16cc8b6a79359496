import { execFile } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { CHECKOUT } from "./host.ts";

const npm = (cwd: string, ...args: string[]) => promisify(execFile)("npm", args, { cwd });

export async function install(prefix: string, ...args: string[]): Promise<void> {
  mkdirSync(prefix, { recursive: true });
  await npm(prefix, "install", "--prefix", prefix, "--prefer-offline", "--no-audit", "--no-fund", ...args);
}

/** Packs the checkout and installs it under `prefix` as `npm install --global` does. Gives the package's folder. */
export async function installTarball(prefix: string): Promise<string> {
  mkdirSync(prefix, { recursive: true });
  const { stdout } = await npm(CHECKOUT, "pack", "--silent", "--pack-destination", prefix);
  await install(prefix, "--global", join(prefix, stdout.trim()));
  return join(prefix, "lib", "node_modules", "auto-loop");
}
