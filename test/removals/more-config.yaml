- protection: a list is not taken for a name
  edits:
    - file: src/base/config/document.ts
      old: return isScalar(node) && typeof
      new: |-
        if (isSeq(node)) return node.items.join();
        return isScalar(node) && typeof
  test: test/guarantees/config-reader.test.ts
  title: an error gives the file, the line and the key
- protection: an archive cannot make a device
  edits:
    - file: src/workspace/archive/entry-writer.ts
      old: else this.refuseKind(entry);
      new: ""
  test: test/templates/install.test.ts
  title: a broken or escaping archive
- protection: an empty archive says so
  edits:
    - file: src/workspace/archive/plain-tar.ts
      old: if (start.length === 0) throw badArchive("is empty");
      new: ""
  test: test/templates/install.test.ts
  title: a broken or escaping archive
- protection: an archive of another format says so
  edits:
    - file: src/workspace/archive/plain-tar.ts
      old: "!startsTar(start)"
      new: "false"
  test: test/templates/install.test.ts
  title: a broken or escaping archive
- protection: a template is not copied into itself
  edits:
    - file: src/app/templates/destination.ts
      old: if (!isWithin(source, resolveLinks(path))) return;
      new: return;
  test: test/templates/install.test.ts
  title: leave no half copy
- protection: a template's loop of links says so
  edits:
    - file: src/templates/files.ts
      old: errorCode(error) === "ELOOP"
      new: "false"
  test: test/templates/install.test.ts
  title: leave no half copy
- protection: an unknown ~user says so
  edits:
    - file: src/app/templates/destination.ts
      old: /^~[^/]/.test(typed)
      new: "false"
  test: test/templates/install.test.ts
  title: leave no half copy
- protection: the MCP server answers a ping while a tool hangs
  edits:
    - file: src/server/mcp/stdio.ts
      old: this.onmessage?.(message);
      new: if (message.method !== "ping" || this.#unanswered.size <= 1) this.onmessage?.(message);
  test: test/guarantees/mcp-server.test.ts
  title: a ping is answered while a tool hangs
