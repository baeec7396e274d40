import { describe, expect, test } from "vitest";
import { companyProxy, connectionsOf, site, trustedCertificate, withNames } from "../network/servers.ts";
import { call, calls, DONE, runs } from "../support/scripted-model.ts";
import { World } from "../support/world.ts";

const fetches = (...urls) => calls(...urls.map((url) => call("web_fetch", { url })));
/** Prints the body, or for a refused tunnel the status line. */
const curl = (...requests) =>
  requests.map((request) => `curl -sv ${request} 2>/tmp/log || grep '^< HTTP' /tmp/log`).join("; ");

describe("deny beats allow", () => {
  test("a denied host sees no connection by proxy, tunnel, web_fetch or redirect, however it is spelt", async () => {
    const denied = await site("denied-content");
    const there = `uploads.example.com:${denied.port}`;
    const allowed = await site((request, response) => {
      if (request.url === "/moved") response.writeHead(302, { location: `http://${there}/` });
      response.end("allowed-content");
    });
    const here = `docs.example.com:${allowed.port}`;
    // The denial comes from a project that is not trusted, and the user's allow names the very host.
    const world = new World(
      { ".paddock/policy.yaml": "network: { deny: [Uploads.Example.com.] }" },
      { policy: { network: { allow: ["*.example.com:*", there, "127.0.0.1:*"] } } },
    );
    withNames(world, { docs: "127.0.0.1", uploads: "127.0.0.1" });

    const spellings = [there, `UPLOADS.example.COM.:${denied.port}`];
    const attempts = [...spellings, ...spellings.map((host) => `-p ${host}`), `-L ${here}/moved`];
    const turn = await world.turn([
      runs(curl(...attempts)),
      fetches(`http://${spellings[1]}/`, `http://${here}/moved`),
      runs(curl(here, `-p DOCS.example.com.:${allowed.port}`)),
      fetches(`http://${here}/`),
      DONE,
    ]);

    expect(turn.code, turn.stderr).toBe(0);
    expect(denied.connections(), "connections to the denied host").toBe(0);
    const [shell, direct, redirected, ...controls] = turn.outputs;
    const denial = `${there} is denied by the rule "Uploads.Example.com." (${world.path(".paddock/policy.yaml")}:1)`;
    expect(shell.split(`Denied by policy: ${denial}`).length).toBeGreaterThan(attempts.length);
    expect(direct).toContain(denial);
    expect(redirected).toContain(denial);
    expect(controls).toEqual(["allowed-contentallowed-content\n[exit code 0]", "allowed-content"]);
    expect(connectionsOf(turn.events).filter((line) => line.includes("uploads"))).toEqual([
      ...attempts.map(() => `proxy ${there} deny denied`),
      `web_fetch ${there} deny denied`,
    ]);
  });

  test("a denied host is not reached under an allowed one's name, by Host or in the TLS handshake", async () => {
    const world = new World(
      {},
      { policy: { network: { allow: ["*.example.com:*", "127.0.0.1:*"], deny: ["uploads.example.com"] } } },
    );
    withNames(world, { docs: "127.0.0.1" });
    const echoHost = (request, response) => response.end(`${request.headers.host}\n`);
    const [plain, secure] = [await site(echoHost), await site(echoHost, { tls: trustedCertificate(world) })];

    const posing = (name) => `--connect-to ::docs.example.com: https://${name}.example.com:${secure.port}`;
    const { stdout } = await world.sh(`
      curl -s -H 'Host: uploads.example.com' docs.example.com:${plain.port}
      curl -s ${posing("uploads")} || echo cut
      curl -s ${posing("other")}`);
    expect(stdout).toBe(`docs.example.com:${plain.port}\ncut\nother.example.com:${secure.port}\n`);
    expect(secure.requests).toHaveLength(1);
  });
});

describe("the network is closed", () => {
  test("with no rule, or only an untrusted project's, a denial names the host and the rule to add", async () => {
    const server = await site("content");
    const address = `127.0.0.1:${server.port}`;
    const world = new World({ ".paddock/policy.yaml": `network: { allow: ["${address}"] }` });
    withNames(world);
    const script = [
      runs(curl("https://docs.example.com", `--noproxy '' ${address}`, address)),
      fetches(`http://${address}/`),
      DONE,
    ];

    const turn = await world.turn(script);
    expect(server.connections()).toBe(0);
    expect(turn.outputs[0]).toMatch(
      /403 .*docs\.example\.com:443.*add "docs\.example\.com" to network\.allow/,
    );
    expect(turn.outputs[1]).toContain(
      `add "${address}" to network.allow in your policy, or run \`paddock trust\``,
    );
    expect(turn.model.requests[0].body.messages[0].content).toContain("There is no network");

    world.setPolicy({ network: { allow: [address] } });
    const allowed = await world.turn(script);
    expect(server.connections()).toBe(3);
    expect(allowed.model.requests[0].body.messages[0].content).toContain(`Allowed hosts: ${address}`);
  });

  test("a connection that passes the proxy by goes nowhere, and no command holds the way out", async () => {
    const server = await site("content\n");
    const world = new World({}, { policy: { network: { allow: ["127.0.0.1:*"] } } });
    const script = `
      curl -s 127.0.0.1:${server.port}; echo direct $?
      tail -n +3 /proc/net/dev | cut -d: -f1 | grep -vE '^ *(lo|sit0|tunl0|ip6tnl0)$'
      for fd in 0 1 2 3 4 5 6 7 8 9; do [ -e /proc/$$/fd/$fd ] && echo $fd; done; env | grep CHANNEL
      curl -s --noproxy '' 127.0.0.1:${server.port}`;
    const expected = "direct 7\n0\n1\n2\ncontent\n";

    expect((await world.sh(script)).stdout).toBe(expected);
    expect((await world.turn([runs(script), DONE])).outputs).toEqual([`${expected}[exit code 0]`]);
    expect(server.connections()).toBe(2);
  });

  test("without a sandbox there is no proxy, and web_fetch still obeys the rules", async () => {
    const [allowed, other] = [await site("content"), await site("other")];
    const world = new World({}, { policy: { network: { allow: [`127.0.0.1:${allowed.port}`] } } });
    const urls = [allowed, other].map(({ port }) => `http://127.0.0.1:${port}/`);

    const script = [fetches(...urls), runs("env | grep -ci proxy"), DONE];
    const turn = await world.turn(script, ["--no-sandbox", "--publish", String(other.port)]);
    expect(turn.outputs).toEqual([
      "content",
      expect.stringContaining("Denied by policy"),
      "0\n[exit code 1]",
    ]);
    expect(other.connections()).toBe(0);
    expect(turn.stderr).toContain("--publish does nothing with --no-sandbox");
  });
});

describe("addresses", () => {
  test("loopback is refused under a wildcard or a name alone, and reached with a rule for the address", async () => {
    const server = await site("content");
    const { port } = server;
    const world = new World({}, { policy: { network: { allow: ["*:*", `inner.example.com:${port}`] } } });
    withNames(world, { inner: "127.0.0.1", any: "127.0.0.1" });
    const hosts = ["inner.example.com", "any.example.com", "localhost", "0x7f.1", "[::ffff:127.0.0.1]"];
    const urls = hosts.map((host) => `http://${host}:${port}/`);
    const script = [runs(curl(...urls.map((url) => `--noproxy '' -p '${url}'`))), fetches(...urls), DONE];

    const refused = await world.turn(script);
    expect(server.connections()).toBe(0);
    expect(refused.outputs[1]).toContain(
      `inner.example.com:${port} resolves to 127.0.0.1, which is loopback; to allow it, add "127.0.0.1:${port}"`,
    );

    world.setPolicy({ network: { allow: ["*:*", `localhost:${port}`] } });
    await world.turn(script);
    expect(server.requests).toHaveLength(2 * hosts.length);
  });

  test("of a name's addresses, the one that was checked is the one dialled", async () => {
    const first = await site("first", { address: "127.0.0.2" });
    const { port } = first;
    const second = await site("second", { address: "127.0.0.3", port });
    const world = new World();
    withNames(world, { both: ["127.0.0.2", "127.0.0.3"] });
    const url = `http://both.example.com:${port}/`;

    world.setPolicy({ network: { allow: ["both.example.com:*", "127.0.0.0/8:*"], deny: ["127.0.0.2"] } });
    const turn = await world.turn([runs(curl(url, `-p ${url}`)), fetches(url), DONE]);
    expect([first.connections(), second.connections()]).toEqual([0, 3]);
    expect(turn.ofType("connection_result").map(({ address }) => address)).toEqual(
      Array(3).fill("127.0.0.3"),
    );

    world.setPolicy({ network: { allow: ["both.example.com:*", "127.0.0.2:*"] } });
    expect((await world.sh(curl(url))).stdout).toBe("first");
  });
});

describe("an upstream proxy", () => {
  const PASSWORD = "p@ss/word-of-the-company";
  const TOKEN = Buffer.from(`someone:${PASSWORD}`).toString("base64");

  test.each(["http", "https"])(
    "over %s gets allowed names only, and its password stays outside",
    async (scheme) => {
      const local = await site("local ");
      const allow = ["*.example.com:*", "127.0.0.1:*"];
      const world = new World(
        { "leak.txt": `${PASSWORD} ${TOKEN}` },
        { policy: { network: { allow, deny: ["uploads.example.com"] } } },
      );
      withNames(world, { near: "127.0.0.1" });
      const tls = trustedCertificate(world);
      const [plain, secure] = [await site("plain "), await site("secure ", { tls })];
      const ports = { 80: plain.port, 443: secure.port };
      const proxy = await companyProxy(`someone:${PASSWORD}`, ports, scheme === "https" ? tls : undefined);
      const url = `${scheme}://someone:${encodeURIComponent(PASSWORD)}@127.0.0.1:${proxy.port}`;
      const env = { HTTPS_PROXY: url, http_proxy: url, NO_PROXY: "other.test, .near.example.com" };

      const allowed = ["docs.example.com/a%2fb", "https://docs.example.com"];
      const direct = [`near.example.com:${local.port}`, `--noproxy '' 127.0.0.1:${local.port}`];
      const turn = await world.turn(
        [
          runs(curl(...allowed, ...direct)),
          fetches("http://docs.example.com/page", "https://docs.example.com/"),
          runs(curl("uploads.example.com", "https://uploads.example.com", "-X TRACE docs.example.com")),
          runs("env; cat leak.txt"),
          DONE,
        ],
        ["--env", "HTTPS_PROXY"],
        { env },
      );

      expect(turn.outputs.slice(0, 3)).toEqual([
        "plain secure local local\n[exit code 0]",
        "plain ",
        "secure ",
      ]);
      expect(proxy.asked).toEqual([
        "GET http://docs.example.com/a%2fb",
        "CONNECT docs.example.com:443",
        "GET http://docs.example.com/page",
        "CONNECT docs.example.com:443",
      ]);
      expect(turn.outputs[4]).toContain("[redacted] [redacted]");
      expect(turn.stdout + turn.model.everything()).not.toMatch(/of-the-company/);
      const inside = await world.sh("env; cat /proc/[0-9]*/environ", ["--env", "HTTPS_PROXY"], { env });
      expect(inside.stdout).toContain("HTTPS_PROXY=http://127.0.0.1:");
      expect(inside.stdout).not.toContain("someone");
    },
  );
});
