import { type Browser, chromium } from "playwright-core";
import { CHROMIUM } from "./programs.ts";

/** The machine's own Chromium, which can reach nothing but loopback. */
export function launchBrowser(): Promise<Browser> {
  return chromium.launch({
    executablePath: CHROMIUM,
    args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  });
}
