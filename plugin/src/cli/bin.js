#!/usr/bin/env node
import { createJiti } from "jiti";

// The package is TypeScript with no build, which Node 20 can't run, and no later Node runs under node_modules.
const { main } = await createJiti(import.meta.url).import("./main.ts");
await main(process.argv.slice(2));
