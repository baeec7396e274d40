import { expect, test } from "vitest";
import { subject as codex } from "../agents/subjects/codex.ts";
import { AgentWorld, says } from "../agents/support/agent-world.ts";
import { Cluster } from "../support/cluster/cluster.ts";
import { query } from "../support/cluster/postgres.ts";
import { outageFor } from "../support/cluster/s3-front.ts";
import { startWorker } from "../support/cluster/temporal.ts";
import { eventually, Served } from "../support/server.ts";

test("Codex goes on with its own record at another worker, whose accepted turns outlast an outage", async () => {
  const { env } = await Cluster.create({ env: { PADDOCK_S3_RETRY_SECONDS: "0.2" } });
  const [accepting, leaving, coming] = [0, 1, 2].map(() => new AgentWorld(codex));
  for (const world of [accepting, leaving, coming]) Object.assign(world.env, env);
  await accepting.script();
  await leaving.script(codex.shell("echo grey | tr a-z A-Z"), says("Hello."));
  const provider = await coming.script(says("Heron."));
  const [server, worker] = await Promise.all([
    Served.start(accepting, { workspaces: {} }),
    startWorker(leaving),
  ]);
  const first = await server.run({ prompt: "Remember the word heron." });
  const outage = await outageFor(coming);
  await Promise.all([worker.stop(), startWorker(coming)]);

  outage.begin();
  const session = `/api/sessions/${first.session_id}`;
  const waits = async () =>
    (await query(env.PADDOCK_DATABASE_URL, "select 1 from events where data like '%waits for it%'")).length;
  await server.ok("POST", `${session}/turns`, { prompt: "Never mind." });
  await eventually(waits, 1);
  expect((await server.ok("POST", `${session}/cancel`, {})).turn.status).toBe("cancelled");
  const second = await server.ok("POST", `${session}/turns`, { prompt: "Which word?" });
  await eventually(waits, 2);
  outage.end();
  expect(await server.ended(second)).toMatchObject({ status: "completed", text: "Heron." });
  // A conversation that was only retold would have no tool result.
  for (const text of ["Remember the word heron.", "GREY"]) expect(provider.latest()).toContain(text);
});
