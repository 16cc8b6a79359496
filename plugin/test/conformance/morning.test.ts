import { expect } from "vitest";
import { cliIn, done, ending, working } from "../e2e/support.ts";
import { onEachHost } from "./cases.ts";

onEachHost("the morning after", ({ hostTest, open, host }) => {
  hostTest("the night's work can be read, shipped and taken back", async () => {
    const { project, chat } = await open([
      { write: { path: "schema.sql", content: "create table users;\n" } },
      working(["Add the schema"], ["Add routes"]),
      { write: { path: "routes.js", content: "export const routes = [];\n" } },
      done("Add the schema", "Add routes"),
    ]);
    await chat.command("/auto-loop Build the API");
    const { id } = await ending(chat, { status: "completed", notice: /auto-loop diff/ });
    // This answers once the last checkpoint is saved.
    await chat.command("/loop-report");
    await chat.notice(/Files changed/);
    const cli = cliIn(project, host());

    expect(await cli("diff", "--stat")).toMatch(/routes\.js.*schema\.sql.*2 files changed/s);
    expect((await cli("diff", "2", id)).match(/^\+.*/gm)).toEqual(["+++ b/routes.js", "+export const routes = [];"]);
    await cli("branch", "api");
    expect(project.git("log", "--format=%s", "HEAD..api").trim().split("\n")).toEqual(["Add routes", "Add the schema"]);
    expect(await cli("report", "--pr")).toMatch(/^# Build the API.*\[x\] Add routes.*`schema\.sql`/s);
    expect(await cli("report", "--html")).toMatch(/d2h-ins.*create table users/s);
    expect(await cli("revert", "1")).toContain("Deleted: schema.sql");
    expect([project.exists("schema.sql"), project.exists("routes.js")]).toEqual([false, true]);
    await cli("undo");
    expect(project.exists("schema.sql")).toBe(true);
  });
});
