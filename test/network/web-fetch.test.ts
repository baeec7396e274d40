import { createServer } from "node:net";
import { brotliCompressSync, createGzip, gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { eventually } from "../support/processes.ts";
import { call, calls, DONE } from "../support/scripted-model.ts";
import { parseLines, World } from "../support/world.ts";
import { connectionsOf, listening, site, trustedCertificate } from "./servers.ts";

const PAGE = `<!doctype html><html><head><title>Guide</title><style>p { color: red }</style></head><body>
  <script>hidden()</script><h2>Getting <b>started</b></h2>
  <p>Read   the <a href="../api?x=1&amp;y=2">API</a> &mdash; <a href="javascript:go()">now</a>.<img src="a.png"></p>
  <ul><li>one</li><li>two</li></ul>
  <pre>if (a &lt; b)\n  run();</pre>
  <table><tr><th>Key</th><th>Use</th></tr><tr><td>a</td><td>b</td></tr></table></body></html>`;

/** Fetches each route, a handler or `[headers, body, status]`, in one turn. Gives the results by route. */
async function fetchAll(routes, more = []) {
  const server = await site((request, response) => {
    const route = routes[request.url.slice(1)];
    if (typeof route === "function") return route(response);
    const [headers, body, status = 200] = route;
    response.writeHead(status, headers).end(body);
  });
  const origin = `http://127.0.0.1:${server.port}`;
  const urls = [...Object.keys(routes).map((name) => `${origin}/${name}`), ...more];
  const world = new World({}, { policy: { network: { allow: ["127.0.0.1:*"] } } });
  const turn = await world.turn([calls(...urls.map((url) => call("web_fetch", { url }))), DONE]);
  expect(turn.code, turn.stderr).toBe(0);
  const results = Object.fromEntries(
    [...Object.keys(routes), ...more].map((name, index) => [name, turn.outputs[index]]),
  );
  return { results, origin, turn, server };
}

const type = (name) => ({ "content-type": name });

test("a page becomes text with its links, and other text comes as it is, in any charset or compression", async () => {
  const { results, origin } = await fetchAll({
    "docs/guide/": [type("text/html"), PAGE],
    json: [{ ...type("application/json"), "content-encoding": "br" }, brotliCompressSync('{ "a":  "<b>é" }')],
    latin: [
      { ...type("text/plain; charset=ISO-8859-1"), "content-encoding": "gzip" },
      gzipSync(Buffer.from("café", "latin1")),
    ],
    meta: [type("text/html"), Buffer.from('<meta charset="shift_jis"><p>\x93\xfa\x96\x7b', "latin1")],
    marked: [type("text/plain; charset=nonsense"), Buffer.from("\ufeffwide", "utf16le")],
    moved: [{ location: "json" }, "", 301],
    empty: [{ "content-encoding": "gzip" }, "", 204],
  });
  expect(results).toEqual({
    "docs/guide/": [
      "Title: Guide",
      "## Getting started",
      `Read the API [${origin}/docs/api?x=1&y=2] — now.`,
      " * one\n * two",
      "if (a < b)\n  run();",
      "Key | Use |\na | b |",
    ].join("\n\n"),
    json: '{ "a":  "<b>é" }',
    latin: "café",
    meta: "日本",
    marked: "wide",
    moved: `[Redirected to ${origin}/json]\n{ "a":  "<b>é" }`,
    empty: "[It holds no text.]",
  });
});

test("what is endless, binary, broken or no web address is cut or refused", async () => {
  const untrusted = await site("content", { tls: trustedCertificate(new World()) });
  const others = ["file:///etc/passwd", "http://me:word@127.0.0.1/", `https://127.0.0.1:${untrusted.port}/`];
  const { results, turn, server } = await fetchAll(
    {
      endless(response) {
        const gzip = createGzip().on("drain", () => gzip.write("a".repeat(1 << 20)));
        gzip.pipe(response.writeHead(200, { "content-encoding": "gzip" }));
        gzip.write("a".repeat(1 << 20));
      },
      long: [type("text/html"), `<p>start</p><!-- ${"x".repeat(2 << 20)} --><p>end</p>`],
      deep: [type("text/html"), `<p>top</p>${"<div>".repeat(20_000)}`],
      image: [type("image/png"), "PNG"],
      zeros: [{}, Buffer.alloc(100)],
      loop: [{ location: "/loop" }, "", 302],
      file: [{ location: "file:///etc/passwd" }, "", 302],
      missing: [type("text/plain"), "Try /v2.", 404],
      down: [type("text/plain"), "inner-details", 503],
      short: (response) =>
        response.writeHead(200, { "content-length": 9 }).write("half", () => response.destroy()),
    },
    others,
  );
  expect(results.endless).toMatch(/^a{102400}\n\[Cut after 100 KiB of text\.\]$/);
  expect(results.long).toBe("start\n[download beyond 1 MiB cut]");
  expect(results.deep).toMatch(/^top/);
  expect([results.image, results.zeros]).toEqual(Array(2).fill(expect.stringContaining("binary file")));
  expect(results.loop).toContain("more than 10 times");
  expect(server.requests.filter(({ url }) => url === "/loop")).toHaveLength(11);
  expect(results.file).toContain("must start with http");
  expect(results.missing).toBe("The server answered 404 Not Found.\nTry /v2.");
  expect(results.down).toBe("The server answered 503 Service Unavailable.");
  expect(turn.ofType("connection_result").map(({ error }) => error)).toContain("503: inner-details");
  expect(results.short).toContain("failed");
  expect(others.map((url) => results[url])).toEqual(
    ["must start with http", "user name or password", "certificate"].map((words) =>
      expect.stringContaining(words),
    ),
  );
  expect(untrusted.requests).toEqual([]);
  expect(connectionsOf(turn.events)).toHaveLength(server.requests.length + 1);
});

test("Ctrl-C ends a fetch from a silent server, and its connection is settled", async () => {
  const silent = await listening(createServer());
  const world = new World({}, { policy: { network: { allow: ["127.0.0.1:*"] } } });
  await world.useModel([calls(call("web_fetch", { url: `https://127.0.0.1:${silent.port}/` }))]);
  const run = world.start(["run", "--json", "Go."]);
  await eventually(() => expect(silent.connections()).toBe(1));
  run.child.kill("SIGINT");
  const { code, stdout } = await run.finished;
  expect(code).toBe(130);
  expect(connectionsOf(parseLines(stdout))).toHaveLength(1);
});
