import { join } from "node:path";
import { Liquid, type LiquidOptions } from "liquidjs";
import { PACKAGE_ROOT } from "../system/package.ts";

/** Renders one folder of templates/. A value or a filter that is missing is an error. */
export function templatesIn(folder: string, options?: LiquidOptions): Liquid {
  return new Liquid({
    root: join(PACKAGE_ROOT, "templates", folder),
    extname: ".liquid",
    cache: true,
    strictVariables: true,
    strictFilters: true,
    lenientIf: true,
    ...options,
  });
}
