import { fileURLToPath } from "node:url";

/** Where commands/, skills/ and templates/ are. */
export const PACKAGE_ROOT = fileURLToPath(new URL("../../..", import.meta.url));
