import { createHash, randomBytes } from "node:crypto";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { companyProxy, connectionsOf, site, withNames } from "../network/servers.ts";
import { granting, SECRET, worldWithSecret } from "../support/credentials.ts";
import { eventually } from "../support/processes.ts";
import { DONE, runs } from "../support/scripted-model.ts";
import { testAuthority } from "../support/tls.ts";
import { storeSecrets } from "../support/vault.ts";
import { Shell, serveShell } from "../support/warm.ts";
import { FAKE_KEY } from "../support/world.ts";

const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");

function demanding(header, value, answer) {
  return (request, response) =>
    request.headers[header] === value ? answer(request, response) : response.writeHead(401).end("who?\n");
}

test("curl, Node's fetch, Python and pip trust the session's authority and the company's, through its proxy", async () => {
  const { world, authority } = await worldWithSecret({
    "strict.py": `import ssl, sys, urllib.request
context = ssl.create_default_context()
context.verify_flags |= ssl.VERIFY_X509_STRICT
print(urllib.request.urlopen(sys.argv[1], context=context).read().decode(), end="")`,
  });
  const tls = authority.issue("api.example.com", "docs.example.com");
  const index = '<!DOCTYPE html><a href="greet-1.2.3-py3-none-any.whl">greet</a>';
  const api = await site(
    demanding("x-api-key", SECRET, ({ url }, response) =>
      response.setHeader("content-type", "text/html").end(url === "/" ? "welcome\n" : index),
    ),
    { tls },
  );
  const docs = await site("docs\n", { tls });
  const proxy = await companyProxy("me:proxy-password", { 443: api.port, 8443: docs.port });
  withNames(world);
  world.env.HTTPS_PROXY = `http://me:proxy-password@127.0.0.1:${proxy.port}`;
  world.setPolicy(granting([{ host: "API.example.com", header: "X-Api-Key" }], ["docs.example.com:8443"]));

  const urls = "https://api.example.com/ https://docs.example.com:8443/";
  const run = await world.sh(`curl -sS ${urls}
    node -e '(async () => { for (const url of process.argv.slice(1)) process.stdout.write(await (await fetch(url)).text()) })()' ${urls}
    /usr/bin/python3 strict.py https://api.example.com/
    /usr/bin/python3 -m pip --disable-pip-version-check index versions -i https://api.example.com/simple greet`);
  expect(run.stdout, run.stderr).toMatch(/^welcome\ndocs\nwelcome\ndocs\nwelcome\ngreet \(1.2.3\)/);
  expect(new Set(proxy.asked)).toEqual(
    new Set(["CONNECT api.example.com:443", "CONNECT docs.example.com:8443"]),
  );
  expect(docs.requests.map(({ headers }) => headers["x-api-key"])).toEqual([undefined, undefined]);
});

test("large bodies pass whole both ways, a cut one fails, and in plan mode only a read gets the credential", async () => {
  const { world, authority } = await worldWithSecret();
  const large = randomBytes(4_000_000);
  const archive = gzipSync("an archive that its server labels as a coding");
  const answers = {
    "/large": (_request, response) => response.end(large),
    "/upload": async (request, response) => response.end(sha256(Buffer.concat(await request.toArray()))),
    "/a.tgz": (_request, response) =>
      response
        .writeHead(200, { "content-encoding": "gzip", "content-type": "application/x-tar" })
        .end(archive),
    "/cut": (_request, response) => response.write("start", () => response.destroy()),
  };
  const handle = demanding("authorization", `token ${SECRET}`, (request, response) =>
    answers[request.url](request, response),
  );
  const { port } = await site(handle, { tls: authority.tls });
  world.setPolicy(granting([{ host: `localhost:${port}`, prefix: "token " }]));

  const url = `https://localhost:${port}`;
  const script = `cd /tmp; curl -s -w '%{num_connects} ' -O ${url}/large -O ${url}/a.tgz; sha256sum large a.tgz
    curl -s -T - ${url}/upload < large; curl -sf -o cut ${url}/cut || echo " cut"`;
  const turn = await world.turn([runs(script), DONE]);
  const sums = `${sha256(large)}  large\n${sha256(archive)}  a.tgz\n${sha256(large)}`;
  expect(turn.outputs).toEqual([`1 0 ${sums} cut\n[exit code 0]`]);
  expect(connectionsOf(turn.events)).toHaveLength(4);
  expect(turn.ofType("connection")[0]).toMatchObject({
    via: "forward",
    request: `GET ${url}/large`,
    credential: "TEAM_TOKEN",
  });

  const plan = await world.turn(
    [runs(`curl -s -d x ${url}/upload; curl -sf -o /dev/null ${url}/a.tgz`), DONE],
    ["--plan"],
  );
  expect(plan.outputs).toEqual(["who?\n[exit code 0]"]);
});

test("a project's .npmrc gives only the registries that have a credential, and none if a rule denies it", async () => {
  const ours = "@team:registry=https://npm.example.com/\n";
  const { world } = await worldWithSecret({
    ".npmrc": `@other:registry=https://other.example.com/\r\n${ours}`,
  });
  const policy = granting([{ host: "npm.example.com" }]);
  world.setPolicy(policy);
  expect((await world.sh("cat /etc/npmrc")).stdout).toBe(ours);
  world.setPolicy({ ...policy, files: { deny: [".npmrc"] } });
  expect(await world.sh("cat /etc/npmrc")).toMatchObject({ code: 1, stdout: "" });
});

test("a missing secret or a provider's key refuses the turn, and check, explain and trust show the rule", async () => {
  const { world } = await worldWithSecret();
  await storeSecrets(world, { COPY: FAKE_KEY });
  await world.useModel([]);
  const host = "npm.example.com";
  world.setPolicy(granting([{ host, secret: "NPM_TOKEN" }]));
  const missing = await world.sh("echo ran");
  expect(missing).toMatchObject({ code: 125, stdout: "" });
  expect(missing.stderr).toMatch(
    /credential for npm.example.com \(.*policy.yaml:1\).*secrets set NPM_TOKEN/s,
  );
  expect(await world.json(["policy", "check"])).toMatchObject({ can_run: false });
  const unsandboxed = await world.sh("echo ran", ["--no-sandbox"]);
  expect(unsandboxed).toMatchObject({ stdout: "ran\n", stderr: expect.stringContaining("adds nothing") });

  world.setPolicy(granting([{ host, secret: "COPY" }]));
  expect((await world.sh("true")).stderr).toContain("COPY holds a provider's key");

  const { network } = granting([
    { host, read_only: true },
    { host: "closed.example.com", secret: "UNSET" },
  ]);
  world.setPolicy({ network: { ...network, allow: [host] } });
  world.write({ ".paddock/policy.yaml": JSON.stringify(granting([{ host, user: "bot" }])) });
  const check = await world.json(["policy", "check"]);
  expect(check.can_run).toBe(true);
  expect(check.rules.map(({ value }) => value)).toContain(`${host} gets TEAM_TOKEN, for reads on every path`);
  expect(check.warnings.join()).toMatch(/closed.example.com .* is never sent/);
  const { notes } = await world.json(["policy", "explain", "PUT", `https://${host}/a`]);
  expect(notes[0]).toMatch(/^PUT goes without TEAM_TOKEN, which is for reads/);
  expect((await world.paddock(["trust"])).stdout).toContain(`${host} gets TEAM_TOKEN as the password of bot`);
});

test("on a server it works in warm and on-demand sandboxes, and a project has only its own secrets", async () => {
  const authority = testAuthority();
  const tls = authority.issue("api.example.com", "shop.example.com");
  const { port, requests } = await site("welcome", { tls });
  const [operators, shops] = ["api", "shop"].map((name) => `${name}.example.com:${port}`);
  const { world, server } = await serveShell({
    policy: granting([{ host: operators }], ["127.0.0.1:*"]),
    before(world) {
      Object.assign(world.env, authority.env);
      withNames(world, { api: "127.0.0.1", shop: "127.0.0.1" });
    },
  });
  await storeSecrets(world, { TEAM_TOKEN: SECRET, SHOP_TOKEN: "shop-0123456789" });
  const lastSent = () => requests.splice(0).map(({ headers }) => headers.authorization);

  const shell = new Shell(server);
  const visit = `curl -sS https://${operators}/; sha256sum "$NODE_EXTRA_CA_CERTS"`;
  const [first, second] = [await shell.run(visit), await shell.run(visit)];
  expect(second).toEqual({ ...first, age: 2 });
  expect((await new Shell(server).run(visit)).output).not.toBe(first.output);
  expect(lastSent()).toEqual(Array(3).fill(`Bearer ${SECRET}`));

  const shop = { key: await server.key("admin", "shop") };
  const policy = granting([{ host: shops, secret: "SHOP_TOKEN" }]);
  const put = (path, body) => server.request("PUT", path, { body, ...shop });
  expect((await put("/api/policy", { policy })).text).toContain("may not use the secret SHOP_TOKEN");
  await world.paddock(["projects", "set", "shop", "--secrets", "SHOP_TOKEN"]);
  expect((await put("/api/policy", { policy })).status).toBe(200);
  const definition = { policy: { network: { credentials: policy.network.credentials } } };
  expect((await put("/api/definitions/own", { definition })).text).toContain(
    "network.credentials is a grant",
  );

  const { id } = await server.ok("POST", "/api/sandboxes", {}, shop);
  const command = `curl -sS https://${operators}/ https://${shops}/`;
  await server.ok("POST", `/api/sandboxes/${id}/processes`, { command }, shop);
  await eventually(() => expect(requests).toHaveLength(2));
  expect(lastSent()).toEqual([undefined, "Bearer shop-0123456789"]);

  await world.paddock(["projects", "set", "shop", "--no-secrets"]);
  const refused = await server.request("POST", "/api/sandboxes", { body: {}, ...shop });
  expect(refused.text).toContain("may not use the secret SHOP_TOKEN");
});
