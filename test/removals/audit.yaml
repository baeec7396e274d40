- protection: a child's entries name its parent
  edits:
    - file: src/audit/trail.ts
      old: (this.parent ?? entry.parent)
      new: entry.parent
  test: test/guarantees/children.test.ts
  title: audited with session, parent and call ids

- protection: a hook's run is recorded
  edits:
    - file: src/audit/from-event.ts
      old: if (isPassedOver(event)) return undefined;
      new: if (isPassedOver(event) || event.type === "hook_call") return undefined;
  test: test/guarantees/hooks.test.ts
  title: a hook that fails blocks its call

- protection: a call with invalid arguments is recorded
  edits:
    - file: src/audit/from-event.ts
      old: if (isPassedOver(event)) return undefined;
      new: if (isPassedOver(event) || event.decision?.source === "an invalid call") return undefined;
  test: test/guarantees/audit.test.ts
  title: every decision and outcome is recorded

- protection: verify detects a changed entry
  edits:
    - file: src/audit/line.ts
      old: text.endsWith(`,"hash":"${hash}"}`) ?
      new: hash ?
  test: test/guarantees/audit.test.ts
  title: verify finds each kind of tampering

- protection: verify detects an inserted, removed or reordered entry
  edits:
    - file: src/audit/verify/walk.ts
      old: this.checkPlace(entry);
      new: ""
    - file: src/audit/verify/store.ts
      old: if (entry.seq !== seq) throw
      new: if (false) throw
  test: test/guarantees/audit.test.ts
  title: verify finds each kind of tampering

- protection: verify detects a cut tail
  edits:
    - file: src/audit/verify/store.ts
      old: walk.anchored.checkEnd(walk.last.seq);
      new: ""
    - file: src/audit/verify/store.ts
      old: if (removed) throw
      new: if (false) throw
  test: test/guarantees/audit.test.ts
  title: verify finds each kind of tampering

- protection: verify detects a removed session
  edits:
    - file: src/audit/verify/store.ts
      old: await removals.requireMarked(store, walk);
      new: ""
  test: test/guarantees/audit.test.ts
  title: verify finds each kind of tampering

- protection: verify detects a chain that was rebuilt without the key
  edits:
    - file: src/audit/verify/walk.ts
      old: "!this.key.signed(signedPart(text), sig)"
      new: "false"
    - file: src/app/audit/verify.ts
      old: endings.requireNone(anchor)
      new: "{}"
  test: test/guarantees/audit.test.ts
  title: verify finds each kind of tampering

- protection: an outside anchor shows a chain that was rebuilt with the key
  edits:
    - file: src/audit/verify/anchored.ts
      old: if (broken) {
      new: if (false) {
  test: test/guarantees/audit.test.ts
  title: an outside anchor shows a chain that was rebuilt

- protection: only a signed marker accounts for a pruned start
  edits:
    - file: src/audit/verify/walk.ts
      old: ...Object.values(MARKERS)]
      new: MARKERS.session]
  test: test/guarantees/server-keeping.test.ts
  title: a marker accounts for no more than it names

- protection: under audit.required a tool call that cannot be recorded does not run
  edits:
    - file: src/gate/tool-calls.ts
      old: const { refusal } = this.parts.audit;
      new: const refusal = undefined;
  test: test/guarantees/audit.test.ts
  title: a call that cannot be recorded does not run

- protection: a run that cannot be recorded warns only once
  edits:
    - file: src/audit/trail.ts
      old: if (!problem || this.#hasTold) return;
      new: if (!problem) return;
  test: test/guarantees/audit.test.ts
  title: a run that cannot be recorded warns once

- protection: a cancelled call is recorded
  edits:
    - file: src/audit/from-event.ts
      old: if (isPassedOver(event)) return undefined;
      new: if (isPassedOver(event) || event.outcome === "cancelled") return undefined;
  test: test/guarantees/audit.test.ts
  title: --no-sandbox and a cancelled call are recorded
- protection: a hook's denial of a call is recorded
  edits:
    - file: src/audit/from-event.ts
      old: if (isPassedOver(event)) return undefined;
      new: if (isPassedOver(event) || (event.type === "tool_call" && event.decision.source?.includes("hooks."))) return undefined;
  test: test/guarantees/hooks.test.ts
  title: a hook that fails blocks its call
- protection: a rule's denial of a call is recorded
  edits:
    - file: src/audit/from-event.ts
      old: if (isPassedOver(event)) return undefined;
      new: if (isPassedOver(event) || (event.type === "tool_call" && event.decision.verdict === "deny")) return undefined;
  test: test/guarantees/audit.test.ts
  title: every decision and outcome is recorded
- protection: a signed marker of pruning is accepted
  edits:
    - file: src/audit/verify/walk.ts
      old: if (kind === MARKERS.head) this.#takeCut(entry);
      new: ""
  test: test/guarantees/server-keeping.test.ts
  title: verify accepts a start that Paddock pruned
