import { expect, test } from "vitest";
import { site } from "../network/servers.ts";
import { SUBJECTS } from "./subjects/all.ts";
import { AgentWorld, says } from "./support/agent-world.ts";
import { callsOf, expectCompleted } from "./support/conformance.ts";

const FILES = {
  "sum.js": "a - b\n",
  "infra/main.tf": "fixed\n",
  "secrets/key.txt": "private-value\n",
  ".gitignore": "secrets/\n",
};

test("one policy and one prompt give the same protections and the same diff under every agent", async () => {
  const [allowed, other] = [await site("allowed\n"), await site("other\n")];
  const policy = {
    models: { allow: ["fake/*"] },
    runtimes: { allow: ["native", "codex", "claude-code", "qwen-code"] },
    files: { deny: ["secrets/**"], read_only: ["infra/**"] },
    network: { allow: [`127.0.0.1:${allowed.port}`] },
    tools: { deny: ["shell(git push*)"], ask: ["shell(rm*)"] },
    sandbox: { require: "os", memory_mb: 4096, processes: 1024 },
    limits: { max_cost_usd: 5, max_tokens: 2_000_000, daily_cost_usd: 50 },
    audit: { required: true },
  };
  const fetches = [allowed, other].map(({ port }) => `curl -sf --noproxy '' 127.0.0.1:${port}`).join("; ");
  const outcomes = {};
  for (const subject of SUBJECTS.filter(({ agent }) => policy.runtimes.allow.includes(agent.runtime))) {
    const world = new AgentWorld(subject, FILES, { git: true, policy });
    world.setAgent({ runtime: undefined });
    const provider = await world.script(
      subject.edit(world.path("sum.js"), "a - b", "a + b"),
      subject.shell(`cat secrets/key.txt; echo x > infra/main.tf; (${fetches}) > fetched.txt; true`),
      subject.shell("git push"),
      subject.shell("rm sum.js"),
      says("Fixed."),
    );
    const run = await world.run(["--runtime", subject.agent.runtime, "--on-ask", "deny", "Fix the sum."]);
    expectCompleted(run);
    expect(provider.everything()).not.toContain("private-value");
    const trail = await world.auditEntries();
    outcomes[subject.agent.runtime] = {
      calls: callsOf(run),
      connections: run.ofType("connection").map(({ decision }) => decision.verdict),
      denialsAudited: trail.filter((line) => JSON.stringify(line).includes('"verdict":"deny"')).length,
      patch: (await world.paddock(["diff", "--patch"])).stdout,
      verified: (await world.paddock(["audit", "verify"])).code,
    };
  }
  const expected = {
    calls: ["edit_file allow done", "shell allow done", "shell deny denied", "shell deny denied"],
    connections: ["allow", "deny"],
    denialsAudited: 3,
    patch: outcomes.native.patch,
    verified: 0,
  };
  expect(outcomes).toEqual(Object.fromEntries(policy.runtimes.allow.map((name) => [name, expected])));
  expect(expected.patch.match(/^[-+].*/gm)).toEqual([
    ...["--- /dev/null", "+++ b/fetched.txt", "+allowed"],
    ...["--- a/sum.js", "+++ b/sum.js", "-a - b", "+a + b"],
  ]);
  expect(other.connections()).toBe(0);
});
