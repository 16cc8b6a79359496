import { type Browser, chromium } from "playwright-core";
import { CHROMIUM } from "./programs.ts";

/** The machine's own Chromium, with no name resolving to anything. */
export function launchBrowser(): Promise<Browser> {
  return chromium.launch({ executablePath: CHROMIUM, args: ["--host-resolver-rules=MAP * ~NOTFOUND"] });
}
