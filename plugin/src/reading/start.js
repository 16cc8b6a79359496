// A thread does not get the loader that its host has for TypeScript.
import { createJiti } from "jiti";

await createJiti(import.meta.url).import("./serve.ts");
