import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { createServer as createTlsServer } from "node:tls";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { expectProblem } from "../support/expectations.ts";
import { freePort } from "../support/ports.ts";
import { eventually } from "../support/processes.ts";
import { DONE, runs, says, scriptedModel } from "../support/scripted-model.ts";
import { openIn } from "../support/sdk.ts";
import { World, writeFiles } from "../support/world.ts";
import { companyProxy, connectionsOf, listening, site, trustedCertificate, withNames } from "./servers.ts";

function worldWithFiles(files = {}) {
  const world = new World(files, { policy: { network: { allow: ["files.example.com:*", "127.0.0.1:*"] } } });
  withNames(world, { files: "127.0.0.1" });
  return world;
}

/** One handler, over HTTP and HTTPS. */
async function origins(world, handle) {
  const [plain, secure] = [await site(handle), await site(handle, { tls: trustedCertificate(world) })];
  return [`http://files.example.com:${plain.port}`, `https://files.example.com:${secure.port}`];
}

describe("to an allowed host", () => {
  test("git clones over HTTP and HTTPS", async () => {
    const source = new World({ "readme.txt": "cloned\n" }, { git: true });
    const world = worldWithFiles();
    const urls = await origins(world, (request, response) => {
      const isAdvert = request.method === "GET";
      response.setHeader(
        "content-type",
        `application/x-git-upload-pack-${isAdvert ? "advertisement" : "result"}`,
      );
      if (isAdvert) response.write("001e# service=git-upload-pack\n0000");
      const args = [
        "upload-pack",
        "--stateless-rpc",
        ...(isAdvert ? ["--advertise-refs"] : []),
        source.project,
      ];
      const git = spawn("git", args, { env: source.env });
      request.pipe(git.stdin.on("error", () => {}));
      git.stdout.pipe(response);
    });
    const clones = urls.map(
      (url, index) => `git clone -q ${url}/r.git /tmp/${index}; cat /tmp/${index}/*.txt`,
    );
    expect(await world.sh(clones.join("; "))).toMatchObject({ stdout: "cloned\ncloned\n", stderr: "" });
  });

  test("npm installs a scoped package from the user's own registry, whose token stays outside", async () => {
    const world = worldWithFiles({ "package.json": "{}" });
    const manifest = { name: "@team/greet", version: "1.0.0" };
    writeFiles(world.base, {
      "package/package.json": JSON.stringify(manifest),
      "package/index.js": "console.log('hi')",
    });
    const tarball = execFileSync("tar", ["-cz", "-C", world.base, "package"]);
    const paths = [];
    const [plain, secure] = await origins(world, ({ url }, response) => {
      paths.push(new URL(url, plain).pathname);
      if (url.endsWith(".tgz")) return response.end(tarball);
      const versions = { "1.0.0": { ...manifest, dist: { tarball: `${secure}/greet.tgz` } } };
      response.end(JSON.stringify({ name: manifest.name, "dist-tags": { latest: "1.0.0" }, versions }));
    });
    const withPassword = plain.replace("//", "//me:hidden-token@");
    const npmrc = `registry=${secure}/\r\n@team:registry = "${withPassword}/team/"\n//files.example.com/:_authToken=hidden-token\n`;
    writeFiles(world.userHome, { ".npmrc": npmrc });

    const env = { PIP_INDEX_URL: `${withPassword}/simple`, GOPROXY: `${plain},${withPassword}/go,direct` };
    const script = `npm i --silent --no-audit @team/greet && node -r @team/greet -e 0; env; cat /etc/npmrc`;
    const { stdout } = await world.sh(script, [], { env });
    expect(stdout).toMatch(/^hi\n/);
    expect(paths).toEqual(["/team/@team%2fgreet", "/greet.tgz"]);
    expect(stdout).toContain(`PIP_INDEX_URL=${plain}/simple\n`);
    expect(stdout).toContain(`GOPROXY=${plain},${plain}/go,direct\n`);
    expect(stdout).not.toContain("hidden-token");
  });

  test("Node's fetch works, names a denial, keeps its own loopback and the user's NODE_OPTIONS", async () => {
    const world = worldWithFiles({
      "fetch.mjs": `
        import { createServer } from "node:http";
        const own = createServer((_, response) => response.end("own")).listen(0, "127.0.0.1", async () => {
          for (const url of [...process.argv.slice(2), "http://127.0.0.1:" + own.address().port]) {
            const request = new Request(url, { method: "POST", body: "sent" });
            console.log(await fetch(request).then((reply) => reply.text(), (error) => "refused " + error.cause.message));
          }
          console.log(process.title);
          own.close();
        });`,
    });
    const urls = await origins(world, async (request, response) =>
      response.end(`${request.url} ${await text(request)}`),
    );
    const argv = ["node", "fetch.mjs", ...urls.map((url) => `${url}/a%2fb`), "https://other.example.com"];
    const run = await world.paddock(["exec", "--env", "NODE_OPTIONS=--title=mine", "--", ...argv]);
    expect(run.stdout).toMatch(/^\/a%2fb sent\n\/a%2fb sent\nrefused .*\nown\nmine\n$/);
    // A newer Node does this by itself, and keeps the status text to itself.
    if (process.versions.node.startsWith("20.")) expect(run.stdout).toContain('add "other.example.com"');
  });
});

describe("a loopback rule with a port", () => {
  test("forwards plain TCP through the gate, with half-close, and says where it cannot", async () => {
    const shout = createServer({ allowHalfOpen: true }, (socket) => {
      let heard = "";
      socket.write("hello ");
      socket.on("data", (chunk) => (heard += chunk)).on("end", () => socket.end(heard.toUpperCase()));
    });
    const [database, other] = [await listening(shout), await site("other")];
    const allow = [`localhost:${database.port}`, `127.0.0.1:${other.port}`, "localhost:631"];
    const world = new World(
      { "talk.js": `require("net").connect(process.argv[2], "127.0.0.1").end("there").pipe(process.stdout)` },
      { policy: { network: { allow, deny: [`127.0.0.1:${other.port}`] } } },
    );

    const turn = await world.turn([
      runs(`node talk.js ${database.port}; curl -s 127.0.0.1:${other.port}`),
      DONE,
    ]);
    expect(turn.outputs).toEqual(["hello THERE\n[exit code 7]"]);
    expect(connectionsOf(turn.events)).toEqual([`forward localhost:${database.port} allow done`]);
    expect(turn.ofType("connection_result")[0]).toMatchObject({ bytes_sent: 5, bytes_received: 11 });
    expect(other.connections()).toBe(0);
    expect(turn.stderr).toMatch(/localhost:631 is not forwarded.*below port 1024/);

    const clash = await world.sh("true", ["--publish", `${await freePort()}:${database.port}`]);
    expect(clash.stderr).toMatch(/--publish names port \d+, which .*policy\.yaml:1 forwards/);
  });
});

describe("--publish", () => {
  const SERVER = `
    for (const [port, host] of [[3000, "127.0.0.1"], [3001, "::1"], [3002, "0.0.0.0"]]) {
      require("http").createServer((request, response) => {
        response.end(host, () => request.url === "/stop" && process.exit());
      }).listen(port, host);
    }`;
  const get = async (port, path = "/") => (await fetch(`http://127.0.0.1:${port}${path}`)).text();
  const refused = async (port, host) => (await once(connect(port, host), "error"))[0].code;

  test("opens a command's servers on the host's 127.0.0.1 only, until it ends", async () => {
    const world = new World({ "server.js": SERVER });
    const ports = [await freePort(), await freePort(), await freePort()];
    const flags = ports.flatMap((port, index) => ["--publish", `${port}:${3000 + index}`]);
    const running = world.start(["exec", ...flags, "--", "node", "server.js"]);

    await eventually(() => get(ports[2]));
    const visits = Array(10).fill(ports).flat();
    const answers = await Promise.all(visits.map((port) => get(port)));
    expect(answers).toEqual(Array(10).fill(["127.0.0.1", "::1", "0.0.0.0"]).flat());
    expect(await refused(ports[0], "127.0.0.2")).toBe("ECONNREFUSED");
    await get(ports[0], "/stop").catch(() => {});
    expect((await running.finished).code).toBe(0);
    expect(await refused(ports[0], "127.0.0.1")).toBe("ECONNREFUSED");
  });

  test("opens an agent's dev server, and a visitor does not hold up the end of the turn", async () => {
    const world = new World({ "server.js": SERVER });
    const port = await freePort();
    const visit = async () => {
      await once(
        connect(port, "127.0.0.1").on("error", () => {}),
        "connect",
      );
      return says(await eventually(() => get(port)));
    };
    const turn = await world.turn(
      [runs("node server.js", { background: true }), visit],
      ["--publish", `${port}:3000`],
    );
    expect(turn.result).toMatchObject({ status: "completed", text: "127.0.0.1" });
    expect(turn.ofType("published")).toMatchObject([{ port: 3000, host_port: port }]);
  });

  test("a busy port or a bad value is an error before the agent starts", async () => {
    const world = new World();
    const [busy, model] = [await site("busy"), await world.useModel([DONE])];
    expectProblem(
      await world.run(["--publish", String(busy.port), "Go."]),
      2,
      "is in use",
      "--publish HOST_PORT:",
    );
    for (const value of ["0", "0.0.0.0:80:80"]) {
      expectProblem(await world.run(["--publish", value, "Go."]), 2, "Give PORT or HOST_PORT:PORT");
    }
    expect(model.requests).toEqual([]);
  });
});

describe("where nothing listens behind a port", () => {
  const firstFetch = (port) => `fetch("http://127.0.0.1:${port}").catch(() => console.log("failed"))`;
  const silentVisit = (port) =>
    `require("net").connect(${port}, "127.0.0.1").resume().on("close", () => console.log("closed"))`;

  test("a published port fails a program's first fetch, and lets a silent visitor go", async () => {
    const world = new World();
    const sandbox = await (await openIn(world)).sandboxes.create({ ports: [3000] });
    await sandbox.exec("true");
    const { port } = new URL(sandbox.url(3000));
    const node = async (script) =>
      (await promisify(execFile)(process.execPath, ["-e", script], { env: {} })).stdout;
    for (let visit = 0; visit < 3; visit++) expect(await node(firstFetch(port))).toBe("failed\n");
    expect(await node(silentVisit(port))).toBe("closed\n");
  });

  test("so does a forwarded port", async () => {
    const port = await freePort();
    const files = { "fetch.js": firstFetch(port), "silent.js": silentVisit(port) };
    const world = new World(files, { policy: { network: { allow: [`127.0.0.1:${port}`] } } });
    const { stdout } = await world.sh("for name in silent fetch fetch fetch; do node $name.js; done");
    expect(stdout).toBe("closed\nfailed\nfailed\nfailed\n");
  });
});

describe("behind a company's proxy", () => {
  test("model calls go through it, over one tunnel, and a wrong password is named", async () => {
    const world = new World({}, { policy: { network: { allow: ["*"] } } });
    withNames(world);
    const model = await scriptedModel([runs("true"), DONE, DONE]);
    const front = await listening(
      createTlsServer(trustedCertificate(world), (socket) => {
        const far = connect(model.port, "127.0.0.1").on("error", () => {});
        socket
          .on("error", () => {})
          .pipe(far)
          .pipe(socket);
      }),
    );
    const proxy = await companyProxy("me:right-password", { 80: model.port, 443: front.port });
    const through = (password) => ({ env: { ALL_PROXY: `http://me:${password}@127.0.0.1:${proxy.port}` } });
    const useScheme = (scheme) => {
      const fake = { api: "openai-chat", base_url: `${scheme}://models.example.com/v1` };
      world.configure({ model: "fake/coder", providers: { fake } });
    };

    for (const scheme of ["https", "http"]) {
      useScheme(scheme);
      expect((await world.run(["Go."], through("right-password"))).code).toBe(0);
    }
    expect(proxy.asked).toEqual([
      "CONNECT models.example.com:443",
      "POST http://models.example.com/v1/chat/completions",
    ]);

    useScheme("https");
    const refused = await world.run(["Go."], through("wrong-password"));
    expectProblem(refused, 1, /the proxy in ALL_PROXY.*407.*check the user and password/);
    const inside = await world.sh("curl -s example.com", [], through("wrong-password"));
    expect(inside.stdout).toMatch(/the proxy in ALL_PROXY.*407/);
    expect(refused.stderr + inside.stdout).not.toContain("wrong-password");
  });
});

test("a bad rule is a load error with its place", async () => {
  const world = new World({}, { policy: "network:\n  allow:\n    - https://example.com/docs\n" });
  const place = `${join(world.home, "policy.yaml")}:3`;
  expectProblem(await world.run(), 2, `${place}: network.allow.0 is a URL`, 'Write "example.com"');
});
