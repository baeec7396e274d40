- protection: a custom tag is refused
  edits:
    - file: src/base/config/tree.ts
      old: node.tag && !ALLOWED_TAG.test(node.tag)
      new: "false"
  test: test/guarantees/config-reader.test.ts
  title: a custom tag

- protection: a control character is refused
  edits:
    - file: src/base/config/source-text.ts
      old: if (control) {
      new: if (false) {
  test: test/guarantees/config-reader.test.ts
  title: a control character

- protection: a duplicate key is refused
  edits:
    - file: src/base/config/tree.ts
      old: else if (pairs.has(key)) throw
      new: else if (false) throw
  test: test/guarantees/config-reader.test.ts
  title: a duplicate key

- protection: what aliases stand for is bounded
  edits:
    - file: src/base/config/tree.ts
      old: this.#repeat(characters, offset);
      new: ""
  test: test/guarantees/config-reader.test.ts
  title: many aliases of one long text

- protection: invalid UTF-8 is reported
  edits:
    - file: src/base/config/source-text.ts
      old: "!isUtf8(bytes)"
      new: "false"
  test: test/guarantees/config-reader.test.ts
  title: invalid UTF-8

- protection: an error gives its line
  edits:
    - file: src/base/config/document.ts
      old: offset = marker.range?.[0] ?? offset;
      new: ""
  test: test/guarantees/config-reader.test.ts
  title: an error gives the file, the line and the key

- protection: a number where text is wanted keeps its spelling
  edits:
    - file: src/base/config/document.ts
      old: "? node.source :"
      new: "? String(node.value) :"
  test: test/guarantees/config-reader.test.ts
  title: keeps its spelling

- protection: an archive's names cannot lead out of its folder
  edits:
    - file: src/workspace/archive/entry-writer.ts
      old: name.startsWith("/") || names.includes("..")
      new: "false"
    - file: src/workspace/archive/entry-writer.ts
      old: isPlainPath(names.join("/"))
      new: "true"
    - file: src/workspace/archive/entry-writer.ts
      old: mkdirSync(join(this.root, path));
      new: "mkdirSync(join(this.root, path), { recursive: true });"
  test: test/templates/install.test.ts
  title: a broken or escaping archive

- protection: an archive cannot write through its own link
  edits:
    - file: src/workspace/archive/entry-writer.ts
      old: this.#made.get(folder) !== "folder"
      new: "false"
  test: test/templates/install.test.ts
  title: a broken or escaping archive

- protection: an archive cannot expand without bound
  edits:
    - file: src/workspace/archive/entry-writer.ts
      old: if (!this.options.isBackup) requireRoom(this.#size);
      new: ""
  test: test/templates/install.test.ts
  title: a broken or escaping archive

- protection: an archive's files get ordinary modes
  edits:
    - file: src/workspace/archive/entry-writer.ts
      old: PERMISSION_BITS = 0o777;
      new: PERMISSION_BITS = 0o7777;
    - file: src/templates/files.ts
      old: 'entry.kind === "program" ? 0o755 : 0o644'
      new: statSync(join(root, entry.path)).mode
  test: test/templates/install.test.ts
  title: with ordinary modes

- protection: a truncated archive says so
  edits:
    - file: src/workspace/archive/plain-tar.ts
      old: code === "Z_BUF_ERROR"
      new: "false"
  test: test/templates/install.test.ts
  title: a broken or escaping archive

- protection: a template's name or alias cannot leave the store
  edits:
    - file: src/app/templates/destination.ts
      old: requireTemplateName(name);
      new: ""
  test: test/templates/install.test.ts
  title: cannot leave the store

- protection: a failed copy of a template leaves no half
  edits:
    - file: src/app/templates/destination.ts
      old: fill(draft);
      new: "mkdirSync(path, { recursive: true }); fill(path);"
  test: test/templates/install.test.ts
  title: leave no half copy

- protection: adopt withholds a secret file by its name
  edits:
    - file: src/adopt/study-copy.ts
      old: if (hasSecretName(path)) return "name";
      new: ""
  test: test/templates/adopt.test.ts
  title: sees no secret file

- protection: adopt withholds a secret file by its content
  edits:
    - file: src/adopt/study-copy.ts
      old: return holdsSecret(path, text, redactor)
      new: return false
  test: test/templates/adopt.test.ts
  title: sees no secret file

- protection: adopt checks what the agent wrote
  edits:
    - file: src/adopt/draft.ts
      old: if (kind === "folder" || kind === "link") continue;
      new: continue;
  test: test/templates/adopt.test.ts
  title: nothing invalid reaches the project

- protection: adopt detects drift
  edits:
    - file: src/adopt/drift.ts
      old: before[path] !== now[path]
      new: "!(path in before && path in now)"
  test: test/templates/adopt.test.ts
  title: drift is detected

- protection: adopt keeps numbered backups
  edits:
    - file: src/app/templates/destination.ts
      old: "existsSync(path) ? nextBackup(destination) : undefined"
      new: undefined
  test: test/templates/adopt.test.ts
  title: backups are numbered

- protection: a pattern of .dockerignore starts at the top
  edits:
    - file: src/templates/dockerignore.ts
      old: partsOf(cleaned)
      new: 'partsOf(cleaned.includes("/") ? cleaned : `**/${cleaned}`)'
  test: test/templates/formats.test.ts
  title: .dockerignore

- protection: mcp install keeps a config's comments
  edits:
    - file: src/app/mcp/editors.ts
      old: mark + edited)
      new: mark + edited.replace(/\/\/ .*/g, ""))
  test: test/guarantees/mcp-server.test.ts
  title: install keeps the rest

- protection: mcp install keeps a config's link
  edits:
    - file: src/app/mcp/editors.ts
      old: const file = resolveLinks(path);
      new: const file = path;
  test: test/guarantees/mcp-server.test.ts
  title: install keeps the rest

- protection: mcp install never truncates a config
  edits:
    - file: src/app/mcp/editors.ts
      old: import { chmodSync,
      new: import { writeFileSync, chmodSync,
    - file: src/app/mcp/editors.ts
      old: writeStateFile(file,
      new: writeFileSync(file,
  test: test/guarantees/mcp-server.test.ts
  title: a write that fails halfway

- protection: mcp install survives an upgrade of Node
  edits:
    - file: src/app/mcp/launcher.ts
      old: '[ -x "$node" ] || node=node'
      new: ""
  test: test/guarantees/mcp-server.test.ts
  title: the Node that installed it has gone

- protection: the MCP server answers a request before the end of input
  edits:
    - file: src/server/mcp/stdio.ts
      old: await transport.untilAnswered(signal);
      new: ""
  test: test/guarantees/mcp-server.test.ts
  title: though the input ends at once

- protection: the MCP server refuses an over-long message
  edits:
    - file: src/server/mcp/stdio.ts
      old: "    LIMITS.requestBytes,"
      new: "    Infinity,"
  test: test/guarantees/mcp-server.test.ts
  title: though the input ends at once

- protection: the MCP server refuses a deeply nested message
  edits:
    - file: src/server/mcp/stdio.ts
      old: parseJsonBody(line)
      new: JSON.parse(line.toString())
  test: test/guarantees/mcp-server.test.ts
  title: though the input ends at once

- protection: the MCP server exits on SIGTERM
  edits:
    - file: src/cli/commands/mcp-start.ts
      old: AbortSignal.any([signal, hungUp.signal])
      new: hungUp.signal
  test: test/guarantees/mcp-server.test.ts
  title: SIGTERM ends the server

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
- protection: a template's unreadable file says so
  edits:
    - file: src/base/config/source-text.ts
      old: '!== "ENOENT") throw unreadable(file, error);'
      new: '!== "ENOENT") throw error;'
  test: test/templates/install.test.ts
  title: an unreadable file and an unknown user
