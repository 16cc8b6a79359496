import { fileURLToPath } from "node:url";
import { createJiti } from "jiti";

// The default cache is in the throwaway home, where each start would compile the plugin anew.
const fsCache = fileURLToPath(new URL("../../../../../node_modules/.cache/jiti", import.meta.url));
await createJiti(import.meta.url, { fsCache }).import("./server.ts");
