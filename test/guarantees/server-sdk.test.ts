import { setTimeout as sleep } from "node:timers/promises";
import { inspect } from "node:util";
import { expect, test } from "vitest";
import { silenceMsOf } from "../../src/sdk/http/silence.ts";
import { loopbackServer } from "../support/loopback.ts";
import { says } from "../support/scripted-model.ts";
import { connectTo, failureOf, relayTo } from "../support/sdk.ts";
import { collect, eventually, gated, serve, TOKEN } from "../support/server.ts";

test("the SDK waits on a quiet turn while it is kept alive, and reconnects when even that stops", async () => {
  const quiet = gated(says("Worth the wait."));
  const { server } = await serve([quiet], { settings: { keep_alive_seconds: 0.3 } });
  let keepAlives = 0;
  const relay = await relayTo(server.url, (chunk, link) => {
    if (chunk.includes(": keep-alive\n")) keepAlives++;
    link.pass(chunk);
  });
  const turn = await connectTo(relay.url).run("Go.");
  await quiet.reached;
  // Longer than the 1.9 seconds of silence that the SDK allows this server.
  const enough = keepAlives + 8;
  while (keepAlives < enough && relay.streams().length < 2) await sleep(50);
  expect(relay.streams()).toHaveLength(1);

  for (const link of relay.links) link.isSilent = true;
  quiet.open();
  await eventually(() => relay.streams().length > 1, true);
  expect((await collect(turn.text())).join("")).toBe("Worth the wait.");
  expect((await turn.result()).status).toBe("completed");
});

test("the SDK's time-out outlasts two keep-alives, however far apart the server sends them", () => {
  for (const seconds of [0.3, 15, 3600]) {
    const headers = new Headers({ "x-paddock-keep-alive": seconds });
    expect(silenceMsOf(headers)).toBeGreaterThan(2 * seconds * 1000);
  }
});

test("the SDK's key follows no redirect, and is in no error and nothing that can be printed", async () => {
  const elsewhere = await loopbackServer((_, response) => response.end());
  const front = await loopbackServer(({ url, headers }, response) => {
    if (url.endsWith("/echo")) return response.writeHead(400).end(JSON.stringify(headers));
    response.writeHead(307, { location: url.endsWith("/near") ? "/other/echo" : elsewhere.origin }).end();
  });
  const paddock = connectTo(front.origin);
  const errors = [];
  for (const id of ["far", "near", "echo"]) errors.push(await failureOf(paddock.sessions.get(id)));
  expect(errors.map(({ status }) => status)).toEqual([307, 307, 400]);
  expect(front.requests.map(({ headers }) => headers.authorization)).toEqual(
    Array(3).fill(`Bearer ${TOKEN}`),
  );
  expect(elsewhere.requests).toEqual([]);

  const misuses = [
    async () => connectTo(front.origin, { apiKey: `${TOKEN}\nx` }).sessions.get("s"),
    async () => connectTo(front.origin.replace("//", `//me:${TOKEN}@`)).sessions.get("s"),
  ];
  for (const misuse of misuses) errors.push(await failureOf(misuse()));
  const printed = inspect([paddock, errors], { depth: null, showHidden: true, getters: true });
  expect(printed + JSON.stringify([paddock, errors])).not.toContain(TOKEN);
});
