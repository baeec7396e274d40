import { renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { processFacts } from "../../src/base/processes.ts";
import { loopbackServer } from "../support/loopback.ts";
import { markedSleep } from "../support/processes.ts";
import { eventually, Served } from "../support/server.ts";
import { guestsOf, layersIn, processesOf, Shell, serveShell } from "../support/warm.ts";
import { scratchFolder, writeFiles } from "../support/world.ts";

function saveByRename(folder, name, content) {
  writeFiles(folder, { [`${name}.new`]: content });
  renameSync(join(folder, `${name}.new`), join(folder, name));
}

test("masks are renewed before a warm turn, and the host's edits are seen", async () => {
  const shown = scratchFolder();
  writeFiles(shown, { ".env": "first", open: "open" });
  const files = { mount: [shown] };
  const { server, world } = await serveShell({ files: { "src/a": "one", b: "b" }, policy: { files } });
  const shell = new Shell(server);
  const read = `cat src/a b src/.env ${shown}/open ${shown}/.env 2>/dev/null`;
  await shell.run(read);
  expect(await shell.run(read)).toMatchObject({ age: 2, output: "onebopen" });

  saveByRename(world.project, "src/a", "two");
  expect((await shell.run(read)).output).toBe("twobopen");
  world.write({ "src/.env": "secret" });
  expect((await shell.run(read)).output).toBe("twobopen");
  saveByRename(shown, ".env", "second");
  expect((await shell.run(read)).output).toBe("twobopen");
  world.setPolicy({ files: { ...files, deny: ["b"] } });
  expect((await shell.run(read)).output).toBe("twoopen");
  await shell.run("echo own > own");
  world.setPolicy({ files: { ...files, deny: ["b", "own"] } });
  expect((await shell.run("cat own 2>/dev/null")).output).toBe("");
});

test("a warm sandbox's connections go to the gate of the turn that makes them", async () => {
  const site = await loopbackServer((_request, response) => response.end("reached"));
  const allow = [`127.0.0.1:${site.port}`];
  const { server, world } = await serveShell({ policy: { network: { allow } } });
  const shell = new Shell(server);
  const fetches = `curl -s ${site.origin}; curl -sf --noproxy "" ${site.origin}`;
  await shell.run(fetches);
  expect(await shell.run(fetches)).toMatchObject({ age: 2, output: "reachedreached" });
  const { data } = await server.ok("GET", `/api/sessions/${shell.id}/events?limit=100`);
  const order = data.map(({ type }) => type).filter((type) => ["connection", "result"].includes(type));
  expect(order).toEqual(["connection", "connection", "result", "connection", "connection", "result"]);

  world.setPolicy({ network: { allow, deny: allow } });
  expect((await shell.run(fetches)).output).toBe("");
  expect(site.requests).toHaveLength(4);
});

test("nothing runs between turns, and kill -9 leaves no warm process and loses no work", async () => {
  const { server, world } = await serveShell({ files: { ".gitignore": "build\n" } });
  const [idle, busy] = [new Shell(server), new Shell(server)];
  const straggler = markedSleep();
  await idle.run(`setsid ${straggler.command} > /dev/null 2>&1 &`);
  expect(straggler.running()).toBe(0);
  expect((await idle.run("echo one > a; mkdir build; echo kept > build/b")).age).toBe(1);
  expect(guestsOf(server)).toMatchObject([{ isStopped: true }]);

  await busy.run("echo two > c");
  const sleep = markedSleep();
  const killed = busy
    .run(`test $(wc -l < /tmp/turns) = 2 && echo three > d && ${sleep.command}`)
    .catch(() => {});
  await sleep.started();
  const processes = processesOf(server);
  await Promise.all([server.stop("SIGKILL"), killed]);
  await eventually(() => processes.filter(({ pid }) => processFacts(pid)), []);
  expect(await world.staged(idle.id)).toEqual(["added a"]);
  expect(await world.staged(busy.id)).toEqual(["added c", "added d"]);

  idle.server = await Served.start(world);
  await eventually(() => layersIn(world), []);
  expect(await idle.run("cat a build/b")).toMatchObject({ age: 1, output: "one\nkept" });
});

test("SIGUSR1 does not open the guest's debugger", async () => {
  const { server } = await serveShell();
  // Ports 9229 and 9230, as the kernel lists them.
  const [guests, controls] = [":240D ", ":240E "];
  const control = `node --inspect-port=9230 -e 'process.kill(process.pid, "SIGUSR1"); setInterval(() => {}, 99)'`;
  const { output } = await new Shell(server).run(
    `cat /proc/$PPID/comm; kill -USR1 $PPID; ${control} 2> /dev/null &
    until grep -q "${controls}" /proc/net/tcp; do sleep 0.02; done; cat /proc/net/tcp; kill $!`,
  );
  expect(output).toMatch(/^paddock-guest\n/);
  expect(output).toContain(controls);
  expect(output).not.toContain(guests);
});
