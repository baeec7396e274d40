import { renameSync } from "node:fs";
import { expect, test } from "vitest";
import { auditFile, rechained, replaceTrail, sql, storedLines } from "../audit/support.ts";
import { DONE } from "../support/scripted-model.ts";
import { serve } from "../support/server.ts";

const verify = (world) => world.json(["audit", "verify"]);

test("verify accepts a session that Paddock removed, and no marker that was made without the key", async () => {
  const { server, world } = await serve([DONE, DONE]);
  const [removed, other] = [(await server.run()).session_id, (await server.run()).session_id];
  await server.ok("DELETE", `/api/sessions/${removed}`);
  expect(await verify(world)).toMatchObject({ ok: true, unsigned_entries: 0 });

  const key = auditFile(world, "private-key.pem");
  renameSync(key, `${key}.away`);
  expect((await server.request("DELETE", `/api/sessions/${other}`)).text).toContain("audit key");
  await server.ok("GET", `/api/sessions/${other}`);
  renameSync(`${key}.away`, key);
  await server.stop();

  sql(world, ["delete from events where session_id = ?", other]);
  expect((await verify(world)).problem.message).toMatch(`Session ${other}, which entry`);
  const lines = storedLines(world);
  const marker = JSON.parse(lines.find((line) => line.includes('"session_removed"')));
  for (const sig of [undefined, marker.sig]) {
    replaceTrail(world, rechained([...lines, JSON.stringify({ ...marker, session: other, sig })]));
    expect((await verify(world)).problem.message).toContain("The session_removed marker");
  }
  // A real checkpoint now follows the forgery.
  await world.sh("true");
  expect((await verify(world)).problem.message).toContain("The session_removed marker");
});
