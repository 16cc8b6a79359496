// What `node --test` prints by itself into a pipe or a file, where a later command may look for a line of it.
import { spec, tap } from "node:test/reporters";

export default Number.parseInt(process.versions.node, 10) < 23 ? tap : spec;
