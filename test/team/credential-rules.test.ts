import { execFileSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { tenantPolicySchema } from "../../src/access/tenant-policy.ts";
import { tenantLayers } from "../../src/access/tenants.ts";
import { Secret } from "../../src/base/secret.ts";
import { makeAuthority } from "../../src/gateway/credentials/authority.ts";
import { Mask } from "../../src/gateway/credentials/mask.ts";
import { policyBeneath } from "../../src/policy/inherit.ts";
import { coversPath } from "../../src/policy/network/request-paths.ts";
import { covers, GIT_FETCH_TYPE } from "../../src/policy/network/requests.ts";
import { decideHost } from "../../src/policy/network/rules.ts";
import { combineLayers } from "../../src/policy/policy.ts";
import { policySchema } from "../../src/policy/schema.ts";
import { storedLayer } from "../../src/policy/stored-layer.ts";
import { SECRET } from "../support/credentials.ts";
import { requireProgram, scratchFolder, writeFiles } from "../support/world.ts";

const rulesWith = (...credentials) => ({
  network: { credentials: credentials.map((each) => ({ host: "a.example.com", secret: "A", ...each })) },
});
const layer = (kind, secrets, standing = true) =>
  storedLayer(kind, kind, rulesWith(...secrets.map((secret) => ({ secret }))), { standing });
const secretsOf = ({ credentials }) => credentials.map(({ fields }) => fields.secret);

describe("who may grant one", () => {
  test("only a layer with standing, beneath the administrator's list, and never a child's", () => {
    const untrusted = combineLayers([layer("user", ["USER"]), layer("project", ["PROJECT"], false)]);
    expect(secretsOf(untrusted)).toEqual(["USER"]);
    expect(untrusted.ignoredGrants).toEqual([expect.stringMatching(/gets PROJECT.*not trusted/)]);

    const capped = combineLayers([layer("administrator", ["ADMIN"]), layer("user", ["ADMIN", "USER"])]);
    expect(secretsOf(capped)).toEqual(["ADMIN"]);
    expect(capped.ignoredGrants).toEqual([expect.stringMatching(/grants "[^"]*gets USER[^"]*" under.*caps/)]);
    expect(secretsOf(combineLayers([layer("administrator", []), layer("user", ["USER"])]))).toEqual([]);

    const child = policyBeneath(combineLayers([layer("user", ["USER"])]), layer("agent", ["CHILD"]));
    expect(secretsOf(child)).toEqual(["USER"]);
    expect(child.ignoredGrants).toEqual([expect.stringMatching(/gets CHILD.*only its parent's/)]);
  });

  test("a server's project gets the operator's only for its own secrets, and cannot name the host", () => {
    const of = (name, allowance) =>
      secretsOf(combineLayers([layer("user", ["A", "B"]), ...tenantLayers({ name, policy: {}, allowance })]));
    expect([of("shop", {}), of("shop", { secrets: ["B"] }), of("default", {})]).toEqual([
      [],
      ["B"],
      ["A", "B"],
    ]);
    expect(tenantPolicySchema.safeParse(rulesWith({})).success).toBe(true);
    expect(tenantPolicySchema.safeParse(rulesWith({ host: "localhost:8443" })).success).toBe(false);
  });
});

test("whoever is asked about a host is told of the secret that it gets", () => {
  const network = { ...rulesWith({ read_only: true }).network, ask: ["*"] };
  const policy = combineLayers([storedLayer("user", "", { network }, { standing: true })]);
  expect(
    ["a.example.com", "b.example.com"].map((host) => decideHost(policy, { host, port: 443 })),
  ).toMatchObject([
    { reason: "a.example.com:443, which gets the secret A for reads on every path, needs approval" },
    { reason: "b.example.com:443 needs approval" },
  ]);
});

test.each([
  [{ host: "*.example.com" }, "must be one host"],
  [{ host: "example.com:*" }, "must be one host"],
  [{ host: "10.0.0.0/8" }, "must be one host"],
  [{ host: "https://example.com/" }, 'Write "example.com"'],
  [{ secret: "tok-123" }, "must be the name"],
  [{ header: "Host" }, "Paddock sets itself"],
  [{ user: "a:b" }, "no colon"],
  [{ user: "a", header: "X-Key" }, "cannot go with header"],
  [{ read_only: true, methods: ["POST"] }, "cannot go with methods"],
  [{ methods: ["TRACE"] }, "GET"],
  [{ paths: null }, ">=1"],
  [{ methods: [] }, ">=1"],
  [{ paths: ["team/**"] }, "must start with a slash"],
  [{ paths: ["/a/../b"] }, "must be a plain path"],
  [{ paths: ["/**/a"] }, "whole last segment"],
])("%j is refused", (fields, problem) => {
  expect(policySchema.safeParse(rulesWith(fields)).error?.issues[0].message).toContain(problem);
});

describe("which requests get it", () => {
  const UNCLEAR = [
    "../b",
    "%2e%2E/b",
    ".%2e%2fb",
    "..;/b",
    "x;y",
    "..\\b",
    "%5c",
    "%252e%252e/b",
    "/b",
    "./b",
  ];
  test.each([
    ["/a/**", ["/a", "/a/", "/a/b/c", "/%61/b%20c", "/a/b%2Fc", "/a/.well-known"], ["/ab", "/A/b", "/a%2fb"]],
    [
      "/a/**",
      [],
      [...UNCLEAR, "%00", "%zz", "%c0%ae", "%EF%BC%8E%EF%BC%8E/b", "b#c"].map((end) => `/a/${end}`),
    ],
    ["/a/*/c", ["/a/b/c"], ["/a/b/b/c", "/a/b%2fc", "/a/b%2fb/c", "/a/b/c/d", "/a/b%3f/c"]],
    ["/@team/**", ["/@team%2fx", "/%40team%2Fx", "/@team/x/-/x.tgz"], ["/@teams%2fx", "/@team%2f..%2fx"]],
    ["/projects/team%2Fapp/**", ["/projects/team%2fapp/issues"], ["/projects/team%2Fapp%2Fx"]],
  ])("the paths of %s", (pattern, covered, others) => {
    expect([...covered, ...others].filter((path) => coversPath(pattern, path))).toEqual(covered);
  });

  test("read_only, and any credential in a turn that only reads, covers git's fetch and no write", () => {
    const reads = [
      "GET /a?x=/../",
      "HEAD /a",
      "GET /r/info/refs?service=git-upload-pack",
      "POST /r/git-upload-pack",
    ];
    const writes = [
      ...[
        "PUT /a",
        "POST /r/git-receive-pack",
        "GET /r/info/refs?service=git-receive-pack",
        "GET /a?_method=PUT",
      ],
      ...["POST /r/git-upload-pack?x=1", "POST /r/x;/git-upload-pack", "POST /r/git-upload-pack text/plain"],
    ];
    const coveredBy = (fields, onlyReads, port = 443) => {
      const [rule] = combineLayers([
        storedLayer("user", "", rulesWith(fields), { standing: true }),
      ]).credentials;
      return [...reads, ...writes, "TRACE /"].filter((line) => {
        const [method, path, contentType = GIT_FETCH_TYPE] = line.split(" ");
        return covers(
          rule,
          { destination: { host: "a.example.com", port }, method, path, contentType },
          onlyReads,
        );
      });
    };
    expect(coveredBy({ read_only: true }, false)).toEqual(reads);
    expect(coveredBy({}, true)).toEqual(reads);
    expect(coveredBy({}, false)).toEqual([...reads, ...writes]);
    expect(coveredBy({}, false, 8443)).toEqual([]);
  });
});

test("a secret is masked wherever a body is divided, and no other byte changes", async () => {
  const mask = new Mask([new Secret(SECRET)]);
  const noise = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));
  const spellings = [SECRET, encodeURIComponent(SECRET), Buffer.from(SECRET).toString("hex")];
  const around = (texts) => Buffer.concat([noise, Buffer.from(`${texts.join("\0")}\0tok_9`)]);
  const through = async (chunks) => {
    const passed = [];
    for await (const chunk of mask.body(chunks)) passed.push(chunk);
    return Buffer.concat(passed).toString("latin1");
  };
  const body = around(spellings);
  const expected = around(spellings.map(({ length }) => "*".repeat(length))).toString("latin1");
  for (let at = 0; at < body.length; at++) {
    expect(await through([body.subarray(0, at), body.subarray(at)])).toBe(expected);
  }
});

test("the authority's certificates pass strict verification, and it is limited to its hosts", async () => {
  const hosts = [
    "npm.example.com",
    "127.0.0.1",
    "[::1]",
    `${"long-".repeat(12)}x.${"name-".repeat(12)}x.example.com`,
  ];
  const { certificate, issued } = await makeAuthority(hosts);
  const cwd = scratchFolder();
  const files = Object.fromEntries(hosts.map((host, index) => [`${index}.pem`, issued.get(host)]));
  writeFiles(cwd, { ca: certificate, ...files });
  const openssl = (words) =>
    execFileSync(requireProgram("openssl"), words.split(" "), { cwd, encoding: "utf8" });
  const verdicts = openssl(
    `verify -x509_strict -purpose sslserver -CAfile ca ${Object.keys(files).join(" ")}`,
  );
  expect(verdicts.match(/: OK/g)).toHaveLength(hosts.length);
  expect(openssl("x509 -in ca -noout -ext nameConstraints")).toMatch(
    /critical\s+Permitted:\s+DNS:npm.example.com\s+IP:127.0.0.1\/255.255.255.255\s+IP:0:0:0:0:0:0:0:1\/FFFF/,
  );
});
