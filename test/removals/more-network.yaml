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
