import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { upstreamFor } from "../../src/base/upstream.ts";
import { hostRules } from "../../src/policy/effective.ts";
import { forwardsOf } from "../../src/policy/network/forwards.ts";
import { grantsNetwork } from "../../src/policy/network/lists.ts";
import { parsePattern } from "../../src/policy/network/patterns.ts";
import { decideAddress, decideHost, destinationOf } from "../../src/policy/network/rules.ts";
import { combineLayers } from "../../src/policy/policy.ts";

const PUBLIC = "93.184.215.14";

function layer(kind, network) {
  const placeOf = (path) => [kind, ...path.slice(1)].join(":");
  return { kind, file: kind, rules: { network }, standing: kind !== "project", placeOf };
}
const policyOf = (layers) => combineLayers(Object.entries(layers).map(([kind, rules]) => layer(kind, rules)));
const judge = (layers, text) => decideHost(policyOf(layers), destinationOf(text));
const verdict = (user, text) => judge({ user }, text).verdict;
const resolved = (user, text, address) => decideAddress(policyOf({ user }), destinationOf(text), address);

describe("patterns", () => {
  test.each([
    ["example.com", ["example.com", "http://EXAMPLE.com./x"], ["example.com:22", "a.example.com"]],
    ["example.com:22", ["example.com:22"], ["example.com"]],
    ["Example.COM.:*", ["example.com:1", "example.com"], ["example.com.example.org"]],
    ["*.example.com", ["a.example.com", "a.b.c.example.com"], ["example.com", "aexample.com"]],
    ["*", ["example.org", PUBLIC, "[2606:2800::1]"], ["example.org:22"]],
    ["bücher.example", ["xn--bcher-kva.example", "BÜCHER.example"], ["bucher.example"]],
    ["0x7f.1:81", ["127.0.0.1:81", "2130706433:81", "0177.0.0.1:81", "[::ffff:7f00:1]:81"], ["127.0.0.2:81"]],
    ["[0:0::1]:81", ["[::1]:81", "localhost:81"], ["127.0.0.1:81"]],
    ["localhost:81", ["localhost:81", "127.0.0.1:81", "[::1]:81"], ["127.0.0.2:81", "0.0.0.0:81"]],
    ["10.1.0.0/16:5432", ["10.1.200.3:5432"], ["10.2.0.1:5432", "10.1.0.1"]],
    ["[fd00::]/8", ["[fd12::1]"], ["[fc00::1]"]],
    ["[::]/0", ["[2606:2800::1]"], [PUBLIC, "[::1]"]],
  ])("%s", (pattern, covered, others) => {
    for (const text of covered) expect(verdict({ allow: [pattern] }, text), text).toBe("allow");
    for (const text of others) expect(verdict({ allow: [pattern] }, text), text).toBe("deny");
  });

  test.each([
    ["https://example.com/docs", 'is a URL, but a rule covers a whole host. Write "example.com"'],
    ["example.com:8080/docs", 'has a path, but a rule covers a whole host. Write "example.com:8080"'],
    ["a*b.example.com", "may have * only alone, or as the first label"],
    ["10.*", "10.0.0.0/8"],
    ["*.10.0.0.1", "may have * only"],
    [".example.com", 'Write "*.example.com"'],
    ["example.com:0", "bad port"],
    ["example.com:65536", "bad port"],
    ["example.com:", "bad port"],
    ["::1", 'Write "[::1]"'],
    ["fd00::/8", 'Write "[fd00::]/8"'],
    ["10.0.0.0/33", "not a range"],
    ["3000", 'write "localhost:3000"'],
    ["a.example.com, b.example.com", "is not a host"],
    ["user@example.com", "is not a host"],
    ["example..com", "is not a host"],
  ])("%s is refused, with what to write", (pattern, advice) => {
    expect(parsePattern(pattern)).toContain(advice);
  });

  test("what is no destination is none", () => {
    const texts = ["", "a b", "example.com:0", "example.com:99999", "http://a..b", "file:///etc", "http://*"];
    expect(texts.map(destinationOf)).toEqual(texts.map(() => undefined));
  });
});

describe("layers", () => {
  test("deny beats all and covers every port; ask covers what no allow names", () => {
    const user = { allow: ["*.example.com:*"], ask: ["*", "a.example.com"], deny: ["up.example.com"] };
    const texts = ["a.example.com", "example.org", "example.org:22", "up.example.com:22"];
    expect(texts.map((text) => verdict(user, text))).toEqual(["allow", "ask", "deny", "deny"]);
    expect(judge({ user }, "up.example.com").source).toBe("user:deny:0");
    expect(judge({ user }, "example.org:22").reason).toContain('add "example.org:22" to network.allow');
  });

  test("an administrator's list caps every grant below it", () => {
    const user = { allow: ["*", "localhost:5432", "db.example.com"], ask: ["*:*"] };
    const layers = { administrator: { allow: ["*.example.com"], ask: ["example.net"] }, user };
    const verdicts = ["a.example.com", "example.net", "example.org", "example.org:22", "localhost:5432"];
    expect(verdicts.map((text) => judge(layers, text).verdict)).toEqual([
      "allow",
      "ask",
      "deny",
      "deny",
      "deny",
    ]);
    expect(judge(layers, "example.org")).toMatchObject({ source: "administrator:allow" });
    expect(decideAddress(policyOf(layers), destinationOf("db.example.com"), "10.0.0.1").verdict).toBe("deny");
    expect(forwardsOf(policyOf(layers))).toEqual([]);
    expect(grantsNetwork(policyOf({ administrator: { allow: [] }, user }))).toBe(false);
    expect(judge({ administrator: { deny: ["example.net"] }, user }, "example.org").verdict).toBe("allow");
  });

  test("a layer without standing never widens what is allowed, nor one below an administrator's list", () => {
    const hosts = ["a.example.com", "example.com", "localhost", "127.0.0.1", "10.0.0.1", PUBLIC];
    const pattern = fc
      .tuple(fc.constantFrom(...hosts, "*", "*.example.com", "10.0.0.0/8"), fc.constantFrom("", ":*", ":81"))
      .map((parts) => parts.join(""));
    const list = fc.array(pattern, { maxLength: 3 });
    const rules = fc.record({ allow: list, ask: list, deny: fc.array(pattern, { maxLength: 1 }) });
    const destination = fc.record({ host: fc.constantFrom(...hosts), port: fc.constantFrom(443, 81) });
    const kinds = fc.constantFrom(["user", "project"], ["administrator", "user"]);
    const address = fc.constantFrom("127.0.0.1", "10.0.0.1", PUBLIC);
    const width = ({ verdict }) => ["deny", "ask", "allow"].indexOf(verdict);
    const property = fc.property(
      kinds,
      rules,
      rules,
      destination,
      address,
      ([a, b], first, second, to, at) => {
        const [alone, both] = [policyOf({ [a]: first }), policyOf({ [a]: first, [b]: second })];
        expect(width(decideHost(both, to))).toBeLessThanOrEqual(width(decideHost(alone, to)));
        expect(width(decideAddress(both, to, at))).toBeLessThanOrEqual(width(decideAddress(alone, to, at)));
      },
    );
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});

describe("addresses", () => {
  const literal = (address) => (address.includes(":") ? `[${address}]` : address);
  const wildcards = ["*", "*.example.com", "0.0.0.0/0", "[::]/0"];

  test.each([
    ...["127.0.0.1", "127.9.9.9", "::1", "0.0.0.0", "::", "169.254.169.254", "fe80::1", "::ffff:127.0.0.1"],
    ...["64:ff9b::7f00:1", "2002:a9fe:a9fe::", "::127.0.0.1", "224.0.0.1", "ff02::1", "255.255.255.255"],
    ...["100.100.100.200", "fd00:ec2::254", "192.0.0.192", "2001::1", "4000::1"],
  ])("%s needs an allow rule of its own", (address) => {
    const names = { allow: [...wildcards, "db.example.com"], ask: [literal(address)] };
    expect(resolved(names, "db.example.com", address).verdict).toBe("deny");
    expect(verdict(names, literal(address))).toBe("deny");
    const own = { allow: ["*", literal(address)] };
    expect(resolved(own, "db.example.com", address).verdict).toBe("allow");
    expect(verdict(own, literal(address))).toBe("allow");
  });

  test.each([
    ...["10.0.0.1", "172.31.255.255", "192.168.1.1", "100.64.0.1", "198.18.0.1", "fd00::1"],
    ...["::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:c0a8:101::1"],
  ])("%s is reached by an exact name or its address, never by a wildcard", (address) => {
    const reaches = (rules) => resolved(rules, "db.example.com", address).verdict === "allow";
    expect(reaches({ allow: ["db.example.com"] })).toBe(true);
    expect(reaches({ ask: ["db.example.com"] })).toBe(true);
    expect(reaches({ allow: ["*", literal(address)] })).toBe(true);
    expect(reaches({ ask: wildcards })).toBe(false);
    // The wildcard admits the name unasked, so these rules were never approved.
    expect(reaches({ allow: wildcards, ask: ["db.example.com", literal(address)] })).toBe(false);
    expect(verdict({ allow: wildcards, ask: wildcards }, literal(address))).toBe("deny");
    expect(verdict({ ask: [literal(address)] }, literal(address))).toBe("ask");
  });

  test.each([PUBLIC, "172.32.0.1", "100.128.0.1", "2606:2800::1", "64:ff9b::5db8:d70e"])(
    "%s is public",
    (address) => {
      expect(resolved({ allow: ["*"] }, "example.com", address).verdict).toBe("allow");
      expect(resolved({ ask: ["*"] }, "example.com", address).verdict).toBe("allow");
    },
  );

  test("a deny on an address stops a name that resolves to it, in any form", () => {
    for (const address of [PUBLIC, `::ffff:${PUBLIC}`, `64:ff9b::${PUBLIC}`]) {
      const ruling = resolved({ allow: ["example.com"], deny: ["93.184.0.0/16"] }, "example.com", address);
      expect(ruling).toMatchObject({ verdict: "deny", source: "user:deny:0" });
    }
    expect(resolved({ allow: ["*"] }, "example.com", "fe80::1%eth0").verdict).toBe("deny");
  });
});

describe("the upstream proxy", () => {
  const route = (env, text, scheme = "https") => upstreamFor(env, destinationOf(text), scheme)?.host;

  test("is chosen by scheme, with ALL_PROXY as the fallback", () => {
    const env = { HTTPS_PROXY: "upper", https_proxy: "lower:3128", ALL_PROXY: "https://all", HTTP_PROXY: "" };
    expect([route(env, "example.com"), route(env, "example.com", "http")]).toEqual(["lower", "all"]);
    expect(route({ HTTP_PROXY: "plain" }, "example.com")).toBeUndefined();
    expect(() => route({ ALL_PROXY: "socks5://a:secret@b" }, "example.com")).toThrow(
      /^ALL_PROXY must be an http/,
    );
  });

  test("is passed by for loopback and what NO_PROXY names", () => {
    const env = {
      HTTPS_PROXY: "proxy",
      no_proxy: "example.com, *.example.net,example.org:8443 10.0.0.0/8,fd00::1",
    };
    const direct = ["localhost", "127.3.2.1", "[::1]", "a.Example.com", "example.net", "example.org:8443"];
    for (const text of [...direct, "10.2.3.4", "[fd00::1]"]) expect(route(env, text), text).toBeUndefined();
    for (const text of ["myexample.com", "example.org", PUBLIC]) expect(route(env, text), text).toBe("proxy");
    expect(route({ ...env, no_proxy: "*" }, "example.org")).toBeUndefined();
  });
});

test("beneath an administrator's list, only a loopback port that it covers is in force", () => {
  const user = { allow: ["localhost:5432", "127.0.0.2:81", "example.com"], ask: ["*"] };
  const policy = policyOf({
    administrator: { allow: ["localhost:*"] },
    user,
    project: { allow: ["localhost:82"] },
  });
  expect(forwardsOf(policy).map(({ value }) => value)).toEqual([{ host: "localhost", port: 5432 }]);
  expect(hostRules(policy, "allow").map(({ value }) => value)).toEqual(["localhost:*", "localhost:5432"]);
  expect(hostRules(policy, "ask")).toEqual([]);
});
