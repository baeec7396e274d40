- protection: host names compare without a trailing dot
  edits:
    - file: src/base/addresses.ts
      old: '.hostname.replace(/\.$/, "")'
      new: .hostname
  test: test/guarantees/network.test.ts
  title: a denied host sees no connection by proxy
