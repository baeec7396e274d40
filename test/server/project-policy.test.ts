import { expect, test } from "vitest";
import { tenantPolicySchema } from "../../src/access/tenant-policy.ts";
import { decideAddress, decideHost } from "../../src/policy/network/rules.ts";
import { combineLayers } from "../../src/policy/policy.ts";
import { storedLayer } from "../../src/policy/stored-layer.ts";

const faultIn = (policy) => tenantPolicySchema.safeParse(policy).error?.issues[0].path.join(".");

test("a project's policy may restrict anything, and grant only public hosts and frames", () => {
  const refused = {
    "files.mount.0": { files: { mount: ["data"] } },
    "files.reveal.0": { files: { reveal: [".env"] } },
    "files.deny.1": { files: { deny: ["secrets", "~/notes"] } },
    "files.read_only.0": { files: { read_only: ["/etc"] } },
    "audit.anchor": { audit: { anchor: "/srv/anchors" } },
    "models.provider_tools.0": { models: { provider_tools: ["*"] } },
    "runtimes.allow.1": { runtimes: { allow: ["native", "cursor"] } },
    "limits.max_steps": { limits: { max_steps: 1001 } },
    "limits.max_seconds": { limits: { max_seconds: 86_400 } },
    "": { tools: { deny: Array(10_000).fill("web_fetch") } },
  };
  for (const [key, policy] of Object.entries(refused)) expect(faultIn(policy)).toBe(key);
  const hosts = ["localhost:5432", "a.localhost", "0x7f.1:81", "[::1]:81", "169.254.169.254", "10.0.0.0/8"];
  for (const host of [...hosts, "[::ffff:10.0.0.1]", "[64:ff9b::a00:1]", "0.0.0.0/0", "not a host"]) {
    expect(faultIn({ network: { allow: [host] } }), host).toBe("network.allow.0");
    expect(faultIn({ network: { ask: [host] } }), host).toBe("network.ask.0");
  }
  const fine = {
    files: { deny: ["./secrets", "~$*"], read_only: ["infra/**"] },
    network: { allow: ["*.example.com", "93.184.215.14:22"], ask: ["*"], deny: ["10.0.0.0/8"] },
    limits: { max_steps: 10, daily_cost_usd: 5 },
    audit: { required: true },
    ui: { image_hosts: ["example.com"], destructive: true },
  };
  expect(faultIn(fine)).toBeUndefined();
});

test("a name that only a project allows never leads to a private address", () => {
  const destination = { host: "db.example.com", port: 443 };
  const policyOf = (kinds, network) =>
    combineLayers(kinds.map((kind) => storedLayer(kind, kind, { network }, { standing: true })));
  for (const list of ["allow", "ask"]) {
    const verdict = (kinds, address) =>
      decideAddress(policyOf(kinds, { [list]: [destination.host] }), destination, address).verdict;
    expect(verdict(["tenant"], "10.0.0.5")).toBe("deny");
    expect(verdict(["tenant"], "93.184.215.14")).toBe("allow");
    expect(verdict(["tenant", "user"], "10.0.0.5")).toBe("allow");
  }
  const byAddress = (kind) =>
    decideHost(policyOf([kind], { allow: ["10.0.0.0/8"] }), { host: "10.0.0.5", port: 443 }).verdict;
  expect([byAddress("tenant"), byAddress("user")]).toEqual(["deny", "allow"]);
});
