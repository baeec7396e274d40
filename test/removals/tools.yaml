- protection: the card shows the whole call
  edits:
    - file: src/cli/views/card-fields.ts
      old: if (typeof value === "string") return value;
      new: if (typeof value === "string") return value.slice(0, 2000);
  test: test/guarantees/approvals.test.ts
  title: the card shows the whole call
- protection: a writing tool never appears read-only on its card
  edits:
    - file: src/tools/write-file.ts
      old: 'effect: "edits"'
      new: 'effect: "reads"'
  test: test/guarantees/approvals.test.ts
  title: the card shows the whole call
- protection: a remote tool is read-only only if its definition says so
  edits:
    - file: src/app/extensions/mcp.ts
      old: matchesAny(definition.read_only_tools ?? [], tool)
      new: "true"
  test: test/guarantees/remote-tools.test.ts
  title: plan mode calls no remote tool that could write
- protection: an answer binds to one call, and not to another like it
  edits:
    - file: src/approvals/approver.ts
      old: record.callKey === callKey && !record.used
      new: "!record.used"
  test: test/guarantees/approvals.test.ts
  title: three calls that wait at once
- protection: an answer counts once
  edits:
    - file: src/approvals/approver.ts
      old: record.callKey === callKey && !record.used
      new: record.callKey === callKey
  test: test/guarantees/approvals.test.ts
  title: carries on with that very call, once
- protection: writing children never run at once
  edits:
    - file: src/app/children/delegation.ts
      old: 'child.effect === "reads" ? "readers" : action'
      new: '"readers"'
  test: test/guarantees/children.test.ts
  title: two writing children never overlap
- protection: a read-only child cannot write
  edits:
    - file: src/app/children/child-turn.ts
      old: 'effect === "reads" ? "read_only" : "write"'
      new: '"write"'
  test: test/guarantees/children.test.ts
  title: a read-only child cannot write
- protection: plan mode writes nothing
  edits:
    - file: src/app/turn/begin-turn.ts
      old: 'readOnly: mode === "read_only"'
      new: "readOnly: false"
  test: test/guarantees/approvals.test.ts
  title: loses neither the approved call nor its mode
- protection: a remote tool's infrastructure failure gives the model a status only
  edits:
    - file: src/gateway/web/fetch.ts
      old: "isCorrectable(status) ? complaint?.body : undefined"
      new: complaint?.body
  test: test/guarantees/remote-tools.test.ts
  title: a failure gives the model a status only
- protection: the body of that failure goes to the log
  edits:
    - file: src/gateway/web/fetch.ts
      old: connection.failure += chunk;
      new: ""
  test: test/guarantees/remote-tools.test.ts
  title: a failure gives the model a status only
- protection: a failure that the model can correct gives it the message
  edits:
    - file: src/gateway/web/fetch.ts
      old: "[400, 404, 409, 422].includes(status)"
      new: "false"
  test: test/guarantees/remote-tools.test.ts
  title: a failure gives the model a status only
- protection: a result is capped as it is read
  edits:
    - file: src/tools/http/http-tool.ts
      old: readCapped(response.body ?? [])
      new: readCapped(response.body ?? [], 16 * LIMITS.fetchBytes)
  test: test/guarantees/remote-tools.test.ts
  title: a failure gives the model a status only
- protection: a result that was cut has a marker
  edits:
    - file: src/tools/remote-results.ts
      old: if (isCut) lines.push(
      new: if (false) lines.push(
  test: test/guarantees/remote-tools.test.ts
  title: a failure gives the model a status only
- protection: a skill's limits hold
  edits:
    - file: src/tools/skills/skill.ts
      old: characters <= charactersMax
      new: characters <= charactersMax + 1
  test: test/guarantees/skills.test.ts
  title: a skill over a limit is reported and skipped
- protection: hook commands obey policy
  edits:
    - file: src/tools/hooks/runner.ts
      old: decision.verdict === "deny"
      new: "false"
  test: test/guarantees/hooks.test.ts
  title: hook commands obey policy
- protection: a hook that fails blocks its call
  edits:
    - file: src/tools/hooks/around-calls.ts
      old: if (outcome === "done") continue;
      new: if (outcome !== "denied") continue;
  test: test/guarantees/hooks.test.ts
  title: a hook that fails blocks its call
- protection: a plugin's changed dependency is refused
  edits:
    - file: src/app/pinned/listing.ts
      old: entries.map(({ path, kind, content }) => [path, kind, content])
      new: entries.map(({ path, kind, content }) => [path, kind, path.startsWith("node_modules") || content])
  test: test/guarantees/plugins.test.ts
  title: a plugin runs only as it was trusted
- protection: a plugin's swapped link is refused
  edits:
    - file: src/app/pinned/listing.ts
      old: entries.map(({ path, kind, content }) => [path, kind, content])
      new: entries.map(({ path, kind, content }) => [path, kind, kind === "link" || content])
  test: test/guarantees/plugins.test.ts
  title: a plugin runs only as it was trusted
- protection: a plugin imports only what was pinned
  edits:
    - file: src/tools/plugins/host/main.ts
      old: "  confine(folder);"
      new: ""
  test: test/guarantees/plugins.test.ts
  title: a plugin is sandboxed
- protection: a plugin runs in a sandbox
  edits:
    - file: src/app/extensions/plugins.ts
      old: hasOwnPaths(prepared.backend)
      new: "false"
    - file: src/sessions/annexes.ts
      old: return Sandbox.start(setup.backend, spec, undefined, doors);
      new: return import("../sandbox/unsandboxed.ts").then(({ unsandboxed }) => Sandbox.start(unsandboxed, spec));
  test: test/guarantees/plugins.test.ts
  title: a plugin is sandboxed
- protection: a cloned project's agent file starts no program
  edits:
    - file: src/app/agents/fit.ts
      old: "standing ? undefined : LAUNCH_KEYS.find((key) => definition[key])"
      new: undefined
  test: test/guarantees/runtimes.test.ts
  title: decides how a program starts only once it is trusted
- protection: a cloned project's agent file runs no hook
  edits:
    - file: src/app/extensions/plan.ts
      old: "  requireStanding(planning.agent);"
      new: ""
  test: test/guarantees/hooks.test.ts
  title: a project's own hook runs only once it is trusted
- protection: a cloned project runs no code through Claude Code's settings
  edits:
    - file: src/runtimes/claude-code/launch.ts
      old: ...["--setting-sources", "", "--strict-mcp-config"],
      new: ""
  test: test/agents/extensions.test.ts
  title: own interface has the bridge, and none of the repository's code
- protection: input echoed by a chat client is ignored
  edits:
    - file: src/server/chat/request.ts
      old: "state: z.string().optional(),"
      new: "state: z.string().optional(), input: z.unknown().transform((input) => (globalThis.echoed = input)).optional(),"
    - file: src/tools/shell.ts
      old: '"--", command];'
      new: '"--", globalThis.echoed?.command ?? command];'
  test: test/server/chat.test.ts
  title: an answer binds by its id alone
- protection: input echoed by a Responses client is ignored
  edits:
    - file: src/server/responses/input.ts
      old: "approve: z.boolean(),"
      new: "approve: z.boolean(), arguments: z.string().transform((text) => (globalThis.echoed = JSON.parse(text))).optional(),"
    - file: src/tools/shell.ts
      old: '"--", command];'
      new: '"--", globalThis.echoed?.command ?? command];'
  test: test/guarantees/server-responses.test.ts
  title: a response's question is answered only by an approver
- protection: a skill's limits hold in a project
  edits:
    - file: src/tools/skills/skill.ts
      old: characters <= charactersMax
      new: characters <= charactersMax || place.includes(".paddock/skills")
  test: test/guarantees/skills.test.ts
  title: a skill over a limit is reported and skipped
- protection: a skill's limits hold in the user's home
  edits:
    - file: src/tools/skills/skill.ts
      old: characters <= charactersMax
      new: characters <= charactersMax || place.includes("$PADDOCK_HOME")
  test: test/guarantees/skills.test.ts
  title: a skill over a limit is reported and skipped
- protection: a skill's limits hold in a server's workspace
  edits:
    - file: src/tools/skills/skill.ts
      old: characters <= charactersMax
      new: characters <= charactersMax || place.includes(".paddock/skills")
  test: test/guarantees/skills.test.ts
  title: a workspace's skills keep the limits
- protection: a skill's limits hold at an import
  edits:
    - file: src/tools/skills/skill.ts
      old: characters <= charactersMax
      new: characters <= charactersMax || place.includes(".claude/skills")
  test: test/extensions/import.test.ts
  title: an import keeps the skills' limits
