- protection: a copy holds no denied file
  edits:
    - file: src/workspace/staging/copy-layer.ts
      old: "!denied.has(path) && "
      new: ""
  test: test/guarantees/denied-files.test.ts
  title: to any tool, link or spelling
- protection: in place, a governing file cannot be written
  edits:
    - file: src/workspace/in-place.ts
      old: "[...read_only, ...governing]"
      new: read_only
  test: test/guarantees/governing-files.test.ts
  title: existing governing and read-only files cannot be written
