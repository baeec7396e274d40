import fc from "fast-check";
import { expect, test } from "vitest";
import { waitAskedBy } from "../../src/app/forges/api.ts";
import { hostedAt, webUrlOf } from "../../src/app/forges/forge.ts";
import { routeIn } from "../../src/app/forges/remotes.ts";
import { tokenFor } from "../../src/app/forges/token.ts";
import { defaultTitle, descriptionOf } from "../../src/app/proposals/description.ts";
import { inertBlock } from "../../src/app/proposals/inert-text.ts";
import { Secret } from "../../src/base/secret.ts";
import { NO_USAGE } from "../../src/events/usage.ts";

const forges = {
  "ghe.example": { api: "github" },
  "example.com:8443": { api: "gitlab", base_url: "https://example.com:8443/lab/" },
  work: { api: "github", base_url: "https://github.com" },
};

test.each([
  ["https://github.com/o/r", "https://github.com/o/r", "https://api.github.com"],
  ["https://me:pw@GitHub.com/o/r.js.git/", "https://github.com/o/r.js", "https://api.github.com"],
  ["http://github.com/o/r", "https://github.com/o/r", "https://api.github.com"],
  ["git@github.com:o/r.git", "https://github.com/o/r", "https://api.github.com"],
  ["ssh://git@ssh.github.com:443/o/r.git", "https://github.com/o/r", "https://api.github.com"],
  ["work:o/r", "https://github.com/o/r", "https://api.github.com"],
  ["git@gitlab.com:a/b/c.git", "https://gitlab.com/a/b/c", "https://gitlab.com/api/v4"],
  ["git@ghe.example:/o/r", "https://ghe.example/o/r", "https://ghe.example/api/v3"],
  [
    "https://example.com:8443/lab/a/b",
    "https://example.com:8443/lab/a/b",
    "https://example.com:8443/lab/api/v4",
  ],
])("%s is on a forge", (url, web, api) => {
  const hosted = hostedAt({ forges }, {}, "origin", url);
  expect([webUrlOf(hosted), hosted.forge.apiUrl]).toEqual([web, api]);
});

test.each([
  ["/srv/app.git", "not at an HTTP or SSH address"],
  ["file:///srv/app.git", "not at an HTTP or SSH address"],
  ["https://github.com@other.example/o/r", "other.example, which is not a known forge"],
  ["https://github.com:8443/o/r", "not a known forge"],
  ["constructor:o/r", "not a known forge"],
  ["git@github.com:../user", "names no repository"],
  ["git@github.com:o/r?x", "names no repository"],
  ["https://github.com/o/r/pulls", "names no repository"],
  ["https://example.com:8443/other/a/b", "names no repository"],
])("%s is on none", (url, message) => {
  expect(() => hostedAt({ forges }, {}, "origin", url)).toThrow(message);
});

test("remotes are chosen as git would choose them", () => {
  function route(config, choice = {}) {
    const settings = Object.entries(config).map(([key, value]) => ({ key, value }));
    const { head, target, base } = routeIn({ config: {}, host: { env: {} } }, settings, "dev", choice);
    return [head.path, target.path, base];
  }
  const two = {
    "remote.origin.url": "gh:me/r",
    "remote.up.url": "gh:o/r",
    "url.git@github.com:.insteadof": "gh:",
  };
  const tracking = { ...two, "branch.dev.remote": "up", "branch.dev.merge": "refs/heads/next" };
  expect(route(two)).toEqual(["me/r", "me/r", undefined]);
  expect(route(two, { base_remote: "up", base: "v2" })).toEqual(["me/r", "o/r", "v2"]);
  expect(route({ ...two, "remote.origin.pushurl": "gh:my/r" })).toEqual(["my/r", "me/r", undefined]);
  expect(route(tracking)).toEqual(["me/r", "o/r", "next"]);
  expect(route({ ...tracking, "remote.pushdefault": "up" })).toEqual(["o/r", "o/r", "next"]);
  expect(route(tracking, { base_remote: "origin" })).toEqual(["me/r", "me/r", undefined]);
  expect(() => route(two, { remote: "orign" })).toThrow('no remote named "orign"');
  expect(() => route({ ...tracking, "remote.up.url": "git@gitlab.com:o/r" })).toThrow("to gitlab.com");
});

test("a token is read only for its own forge, and its own project", () => {
  function token(host, { env = {}, stored = {}, config = forges, tenant = undefined }) {
    const vault = { find: (name) => stored[name] && new Secret(stored[name]) };
    const { forge } = hostedAt({ forges: config }, env, "origin", `git@${host}:o/r`);
    return () => tokenFor({ vault, host: { env } }, forge, tenant).reveal();
  }
  const env = { GITHUB_TOKEN: "of-hub\n", GITLAB_TOKEN: "of-lab" };
  expect(["github.com", "work", "gitlab.com"].map((host) => token(host, { env })())).toEqual([
    "of-hub",
    "of-hub",
    "of-lab",
  ]);
  expect(token("github.com", { env, stored: { GITHUB_TOKEN: "stored" } })()).toBe("stored");
  expect(token("github.com", { env: { ...env, GITHUB_SERVER_URL: "https://github.com" } })()).toBe("of-hub");

  const claimed = { "ghe.example": { api: "github", token_env: "GITHUB_TOKEN" } };
  expect(token("ghe.example", { env, config: claimed })()).toBe("of-hub");
  expect(token("github.com", { env, config: claimed })).toThrow("no token");
  expect(token("ghe.example", { env })).toThrow("no token");
  expect(token("github.com", { env: { ...env, GITHUB_SERVER_URL: "https://ghe.example" } })).toThrow(
    "no token",
  );
  expect(token("github.com", { env: { GH_TOKEN: "a\nb" } })).toThrow("characters that no token has");

  const shared = {
    env,
    stored: { A: "of-a" },
    config: { "github.com": { api: "github", project_secrets: { a: "A" } } },
  };
  expect(token("github.com", { ...shared, tenant: "a" })()).toBe("of-a");
  expect(token("github.com", { ...shared, tenant: "b" })).toThrow("The project has no token");
});

test.each([
  [403, { "retry-after": "7" }, "", 7],
  [403, { "x-ratelimit-remaining": "0", "x-ratelimit-reset": "130" }, "", 30],
  [429, { "ratelimit-remaining": "0", "ratelimit-reset": "90" }, "", 1],
  [403, { "x-ratelimit-remaining": "9" }, "You have exceeded a secondary rate limit.", 60],
  [429, { "retry-after": "soon" }, "", 60],
  [403, { "x-ratelimit-remaining": "9", "x-ratelimit-reset": "130" }, "Resource not accessible", undefined],
  [201, { "x-ratelimit-remaining": "0", "x-ratelimit-reset": "130" }, "", undefined],
])("%i with %j asks for its wait", (status, headers, message, seconds) => {
  expect(waitAskedBy({ status, headers, json: { message } }, 100_000)).toBe(seconds);
});

test("an agent's words cannot leave their block, mention anyone, close an issue or be a quick action", () => {
  const pieces = [
    "`",
    "```",
    "\n",
    "\r",
    "\r\n",
    " ",
    "/merge",
    "@",
    "all",
    "Closes",
    "fixed:",
    "#1",
    "x".repeat(95),
  ];
  const texts = fc.array(fc.constantFrom(...pieces), { maxLength: 30 }).map((parts) => parts.join(""));
  const isInert = (text) => {
    const inside = inertBlock(text, 1000).slice("```text\n".length, -"\n```".length);
    return !/```|\r|^\/|@\w|\b(closes|fixed):?\s+#1/im.test(inside);
  };
  fc.assert(fc.property(texts, isInert), { seed: 1, numRuns: 1000 });
  for (const issue of ["o/r#1", "GH-1", "issues #1", "https://gitlab.com/o/r/-/issues/1"]) {
    expect(inertBlock(`It resolves ${issue}`, 100)).not.toContain("resolves");
  }
  expect(inertBlock("It fixes the test.", 100)).toBe("```text\nIt fixes the test.\n```");
  expect(defaultTitle("s", "Fix #2 for @me\nMore")).toBe("F\u2060ix #2 for @\u2060me");
});

test("the longest description fits GitHub's 65,536 characters, and keeps its end", () => {
  const many = Array.from({ length: 999 }, (_, index) => `${index} ${"@a ".repeat(999)}`);
  const issues = Array(20).fill(Number.MAX_SAFE_INTEGER);
  const description = descriptionOf({
    ...{
      session: "s",
      checkpoint: "1 ab",
      commits: 1,
      files: 1,
      usage: NO_USAGE,
      closes: issues,
      refs: issues,
    },
    ...{ summary: many.join("\n"), held: many, denials: new Map(many.map((text) => [text, 2])) },
  });
  expect(description.length).toBeLessThan(65_536);
  expect(description).toMatch(/and 949 more\n```\n\n---\n\nPaddock session `s`/);
});
