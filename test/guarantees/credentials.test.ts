import { brotliCompressSync, gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { site, withNames } from "../network/servers.ts";
import { DUMP_INSIDE, granting, SECRET, worldWithSecret } from "../support/credentials.ts";
import { gitRemote } from "../support/git-remote.ts";
import { npmRegistry } from "../support/npm-registry.ts";
import { call, calls, DONE, runs } from "../support/scripted-model.ts";
import { testAuthority } from "../support/tls.ts";
import { parseLines } from "../support/world.ts";

const BASIC = Buffer.from(`bot:${SECRET}`).toString("base64");
const heard = ({ requests }) =>
  requests.map(({ method, url, headers }) => `${method} ${url} ${headers.authorization ?? "none"}`);

test("real npm and git reach private hosts, git cannot push, and the token is nowhere inside", async () => {
  const { world, authority } = await worldWithSecret({ "package.json": "{}" });
  const registry = await npmRegistry({ tls: authority.issue("npm.example.com"), token: SECRET });
  registry.publish("@team/greet", { "index.js": "console.log('installed')" });
  const remote = await gitRemote(undefined, { tls: authority.tls, token: SECRET });
  const repository = remote.repository("team/app.git", { "readme.txt": "cloned\n" });
  const host = `npm.example.com:${registry.port}`;
  withNames(world, { npm: "127.0.0.1" });
  world.write({ ".npmrc": `@team:registry=https://${host}/\n//${host}/:_authToken=${SECRET}\n` });
  const credentials = [
    { host, paths: ["/@team/**"] },
    { host: remote.host, user: "bot", read_only: true },
  ];
  world.setPolicy(granting(credentials, ["127.0.0.1:*"]));

  const run = await world.sh(`npm install --silent --no-audit @team/greet && node -r @team/greet -e 0
    git clone -q ${repository.url} /tmp/app && cat /tmp/app/readme.txt
    GIT_TERMINAL_PROMPT=0 git -C /tmp/app push -q origin HEAD:pushed || echo not pushed
    ${DUMP_INSIDE}`);
  expect(run.stdout.slice(0, 28), run.stderr).toBe("installed\ncloned\nnot pushed\n");
  expect(repository.git("branch", "--list", "pushed")).toBe("");
  expect(run.stderr).toMatch(/went without a credential: TEAM_TOKEN is for reads on every path/);
  for (const shown of ["HTTPS_PROXY=", "BEGIN CERTIFICATE", "@team:registry="])
    expect(run.stdout).toContain(shown);
  for (const hidden of [SECRET, BASIC, "PRIVATE KEY"]) expect(run.stdout + run.stderr).not.toContain(hidden);

  const trail = (await world.paddock(["audit", "export"])).stdout;
  const sent = parseLines(trail).filter((line) => JSON.stringify(line).includes('"credential":"TEAM_TOKEN"'));
  expect(JSON.stringify(sent)).toContain(`GET https://${host}/@team%2fgreet`);
  const signedIn = [...registry.requests, ...remote.requests].filter(({ headers }) => headers.authorization);
  expect(sent).toHaveLength(signedIn.length);
  expect(trail).not.toContain(SECRET);
});

test("a credential goes only to its own verified host, methods and paths, and never with a redirect", async () => {
  const { world, authority } = await worldWithSecret();
  const { tls } = authority;
  const other = await site("other", { tls });
  const untrusted = await site("untrusted", { tls: testAuthority().tls });
  const denied = await site("denied", { tls });
  const [otherHost, untrustedHost, deniedHost] = [other, untrusted, denied].map(
    ({ port }) => `127.0.0.1:${port}`,
  );
  const api = await site(
    ({ url }, response) => {
      if (url === "/v1/moved") response.writeHead(302, { location: `https://${otherHost}/landed` });
      response.end("api");
    },
    { tls },
  );
  const plain = await site("plain");
  const [host, plainHost] = [api, plain].map(({ port }) => `127.0.0.1:${port}`);
  const hosts = [{ host: untrustedHost, methods: ["GET"] }, { host: deniedHost }, { host: plainHost }];
  const { network } = granting([{ host, methods: ["GET"], paths: ["/v1/**"] }, ...hosts], [otherHost]);
  world.setPolicy({ network: { ...network, deny: [deniedHost] } });

  const requests = [
    `https://${host}/v1/a -H 'Authorization: mine' -H 'Host: ${otherHost}' -H 'X-HTTP-Method-Override: DELETE'`,
    `https://${host}/v1/a -X DELETE`,
    `https://${host}/v1/a -X TRACE`,
    `https://${host}/v2/a -H 'Authorization: mine'`,
    `https://${host}/v1/../v2/a --path-as-is`,
    `https://${host}/ --request-target https://${otherHost}/v1/a`,
    `https://${host}/v1/socket -H 'Connection: Upgrade' -H 'Upgrade: websocket'`,
    `https://${host}/v1/moved --location-trusted`,
    `https://${untrustedHost}/`,
    `https://${untrustedHost}/ -d 'it has no credential'`,
    `https://${untrustedHost}/ -H 'Connection: Upgrade' -H 'Upgrade: websocket'`,
    `https://${deniedHost}/`,
    `http://${plainHost}/`,
  ];
  const script = requests.map((request) => `curl -s --noproxy '' ${request}`).join("; ");
  const fetches = calls(call("web_fetch", { url: `https://${host}/v1/fetched` }));
  // Even this does not switch off the check of the certificate.
  const turn = await world.turn([runs(script), fetches, DONE], [], {
    env: { NODE_TLS_REJECT_UNAUTHORIZED: "0" },
  });

  expect(heard(api)).toEqual([
    `GET /v1/a Bearer ${SECRET}`,
    "DELETE /v1/a none",
    "GET /v2/a mine",
    "GET /v1/../v2/a none",
    "GET /v1/socket none",
    `GET /v1/moved Bearer ${SECRET}`,
    "GET /v1/fetched none",
  ]);
  expect(api.requests[0].headers.host).toBe(host);
  expect(api.requests[0].headers).not.toHaveProperty("x-http-method-override");
  expect([other, plain, untrusted].map(heard)).toEqual([["GET /landed none"], ["GET / none"], []]);
  expect(denied.connections()).toBe(0);
  expect(turn.outputs[0]).toMatch(/certificate is not trusted.*NODE_EXTRA_CA_CERTS/);
  expect(JSON.stringify(turn.model.requests[0].body)).toContain(`${host} (GET on /v1/**)`);
});

test("a reply that repeats the credential is redacted, compressed or asked for in ranges too", async () => {
  const { world, authority } = await worldWithSecret();
  const spellings = [SECRET, encodeURIComponent(SECRET), SECRET.replace("/", "\\/"), BASIC];
  const text = `<${spellings.join(" ")}>`;
  const codings = { gzip: gzipSync, br: brotliCompressSync, zstd: Buffer.from };
  const echo = await site(
    ({ url, headers }, response) => {
      const coding = url.slice(1);
      if (headers.range || coding === "part") return response.writeHead(206).end(SECRET.slice(0, 12));
      if (codings[coding])
        return response.writeHead(200, { "content-encoding": coding }).end(codings[coding](text));
      response.writeHead(200, `OK ${SECRET}`, { "x-seen": headers.authorization, "set-cookie": "id=minted" });
      for (const character of text) response.write(character);
      response.addTrailers({ "x-last": SECRET });
      response.end();
    },
    { tls: authority.tls },
  );
  const host = `127.0.0.1:${echo.port}`;
  world.setPolicy(granting([{ host, user: "bot" }]));

  const requests = ["/ -r 0-11", "/gzip --compressed", "/br --compressed", "/gzip", "/zstd", "/part"];
  const { stdout } = await world.sh(requests.map((each) => `curl -si https://${host}${each}`).join("; "));
  const masked = `<${spellings.map(({ length }) => "*".repeat(length)).join(" ")}>`;
  expect(stdout.split(masked)).toHaveLength(5);
  expect(stdout).toMatch(/^HTTP\/1.1 200 OK \*+\r\nx-seen: Basic \*+\r\n/);
  expect(stdout.match(/HTTP\/1.1 502/g)).toHaveLength(2);
  expect(stdout).not.toMatch(/tok_|minted/);
});
