import { expect, test } from "vitest";
import { readRemote } from "../../src/forges/remote.ts";

test.for([
  ["https://example.com/ann/app.git", "example.com", "https://example.com"],
  ["https://Example.com:443/ann/app/", "example.com", "https://example.com"],
  ["https://ann:p%40ss@example.com/ann/app.git/", "example.com", "https://example.com"],
  ["https://ann:p@ss@example.com/ann/app", "example.com", "https://example.com"],
  ["http://127.0.0.1:3000/tools/git/ann/app.git", "127.0.0.1", "http://127.0.0.1:3000/tools/git"],
  ["http://[::1]:3000/ann/app", "[::1]", "http://[::1]:3000"],
])("reads %s", ([url, host, site]) => {
  expect(readRemote(url)).toEqual({ host, site, owner: "ann", name: "app", isSsh: false });
});

test.for([
  "git@example.com:ann/app.git",
  "Example.com:ann/app",
  "git@example.com:/ann/app.git",
  "ssh://git@example.com:2222/ann/app.git",
  "git+ssh://example.com/ann/app",
])("takes the pages of %s to be on HTTPS, at its usual port", (url) => {
  const site = "https://example.com";
  expect(readRemote(url)).toEqual({ host: "example.com", site, owner: "ann", name: "app", isSsh: true });
});

test.for([
  "",
  "/srv/ann/app.git",
  "../ann/app",
  "./odd:ann/app",
  "C:/ann/app",
  "C:\\ann\\app",
  "\\\\server\\ann\\app",
  "file:///srv/ann/app.git",
  "file://server/ann/app.git",
  "git://example.com/ann/app.git",
  "helper::ann/app",
  "helper::https://example.com/ann/app",
  "git@example.com:app.git",
  "https://example.com/ann/{repo}",
  "https://example.com/ann/...git",
  "https://",
])("finds no forge in %j", (url) => {
  expect(readRemote(url)).toBeUndefined();
});
