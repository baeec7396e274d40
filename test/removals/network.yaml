- protection: deny beats allow
  edits:
    - file: src/policy/network/rules.ts
      old: const denial = deniedByRule(lists, destination, subject);
      new: const denial = !lists.allow.matching(destination)[0] && deniedByRule(lists, destination, subject);
  test: test/guarantees/network.test.ts
  title: a denied host sees no connection by proxy

- protection: deny beats a remembered approval
  edits:
    - file: src/policy/network/rules.ts
      old: const denial = deniedByRule(lists, destination, subject);
      new: const denial = !lists.ask.matching(destination)[0] && deniedByRule(lists, destination, subject);
  test: test/guarantees/approvals.test.ts
  title: a deny rule beats an answer for the session

- protection: host names compare without a trailing dot
  edits:
    - file: src/base/addresses.ts
      old: .hostname.replace(/\.$/, "")
      new: .hostname
    - file: src/base/addresses.ts
      old: "{1,63})*$/"
      new: '{1,63})*\.?$/'
  test: test/guarantees/network.test.ts
  title: a denied host sees no connection by proxy

- protection: a redirect of web_fetch passes the gate
  edits:
    - file: src/gateway/web/download.ts
      old: await get(dialler, url, wanted)
      new: "await get(redirects === 0 ? dialler : ungated, url, wanted)"
    - file: src/gateway/web/download.ts
      old: import type { Dialler } from "../dialler.ts";
      new: |
        import { type Dialler, reach } from "../dialler.ts";
        const ungated = {
          open: (call) => reach(call, { addresses: [call.destination.host] }, new AbortController().signal),
        };
  test: test/guarantees/network.test.ts
  title: a denied host sees no connection by proxy

- protection: the connection to an MCP URL passes the gate
  edits:
    - file: src/gateway/admissions.ts
      old: const { destination, via, credential } = attempt;
      new: |
        const { destination, via, credential } = attempt;
        if (via === "mcp") return { addresses: await resolve(), settle() {} };
  test: test/guarantees/remote-tools.test.ts
  title: a credential reaches its own origin and nothing else

- protection: the address that was checked is the one dialled
  edits:
    - file: src/gateway/dialler.ts
      old: "addresses: ticket.addresses"
      new: "addresses: [destination.host]"
  test: test/guarantees/network.test.ts
  title: the one that was checked is the one dialled

- protection: a name that leads to loopback needs a rule for the address
  edits:
    - file: src/policy/network/rules.ts
      old: if (!scope) return admitted;
      new: if (!scope || scope.kind === "loopback") return admitted;
  test: test/guarantees/network.test.ts
  title: loopback is refused under a wildcard

- protection: a link-local address needs a rule of its own
  edits:
    - file: src/policy/network/scopes.ts
      old: '["169.254.0.0/16", "fe80::/10"]'
      new: "[]"
  test: test/network/rules.test.ts
  title: needs an allow rule of its own

- protection: a wildcard reaches no private address
  edits:
    - file: src/policy/network/rules.ts
      old: .filter((rule) => rule.host === name)
      new: ""
  test: test/network/rules.test.ts
  title: never by a wildcard

- protection: a clone that the API asks for is under the network rules
  edits:
    - file: src/app/workspaces/clone.ts
      old: const title = `git clone ${url}`;
      new: |
        const title = `git clone ${url}`;
        const rules = { network: { allow: ["127.0.0.1:*"] } };
        const layers = [...prepared.policy.layers, { kind: "user", file: "", rules, standing: true, placeOf: String }];
        prepared.policy = { ...prepared.policy, layers };
  test: test/guarantees/server-workspaces.test.ts
  title: a clone reaches only what policy allows

- protection: a submodule is fetched over http or https only
  edits:
    - file: src/app/workspaces/git-commands.ts
      old: '"http:https"'
      new: '"http:https:file"'
  test: test/guarantees/server-workspaces.test.ts
  title: a clone reaches only what policy allows

- protection: the provider's tools that reach the web are removed
  edits:
    - file: src/gateway/models/screen.ts
      old: "!isBarred && this.isGranted(name)"
      new: "!isBarred"
  test: test/guarantees/gateway.test.ts
  title: tools that reach the web from the provider are removed

- protection: host names compare without case
  edits:
    - file: src/base/addresses.ts
      old: const address = host.startsWith("[")
      new: |-
        if (/^[a-z.]+$/i.test(spelt)) host = spelt.replace(/\.$/, "");
        const address = host.startsWith("[")
  test: test/network/rules.test.ts
  title: Example.COM
- protection: an MCP URL that is sent over the API is http or https
  edits:
    - file: src/base/urls.ts
      old: /^https?:\/\//i.test(text)
      new: /^\w+:\/\//i.test(text)
  test: test/extensions/http-tools.test.ts
  title: a stored definition keeps to the server's lock
- protection: a git URL that is sent over the API is http or https
  edits:
    - file: src/app/workspaces/source.ts
      old: .refine(isPlainWebUrl,
      new: .refine(() => true,
  test: test/guarantees/server-workspaces.test.ts
  title: a clone reaches only what policy allows
- protection: through an upstream proxy the name is still checked
  edits:
    - file: src/gateway/admissions.ts
      old: if (decision.verdict === "allow") return ticket;
      new: if (decision.verdict === "allow" || this.parts.host.env.HTTPS_PROXY) return ticket;
    - file: src/gateway/dialler.ts
      old: "let upstream: Upstream | undefined;"
      new: let upstream = upstreamFor(this.parts.host.env, destination, scheme);
  test: test/guarantees/network.test.ts
  title: gets allowed names only
