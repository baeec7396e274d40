- protection: a project's daily cap counts each of its sessions
  edits:
    - file: src/gate/accounts.ts
      old: "name: `${day} ${scope}`,"
      new: "name: `${day} ${scope} ${process.pid}`,"
  test: test/guarantees/budgets.test.ts
  title: a project's daily cap counts that project alone
- protection: a thinking budget is lowered with the output cap
  edits:
    - file: src/gateway/models/output-cap.ts
      old: if (isLowered) lowerThinking(body, cap);
      new: ""
  test: test/guarantees/gateway.test.ts
  title: near the cap the output cap is lowered
- protection: an item that the provider holds adds a stated amount to the worst case
  edits:
    - file: src/gateway/models/input-bound.ts
      old: else if (isReference(block)) tokens += heldItemTokens;
      new: ""
  test: test/gateway/requests.test.ts
  title: tokens are reserved beyond the bytes of
- protection: the worst case is at most the context window
  edits:
    - file: src/models/demand.ts
      old: "facts.isContextGuessed ? Number.POSITIVE_INFINITY : facts.contextTokens"
      new: Number.POSITIVE_INFINITY
  test: test/budget/worst-case.test.ts
  title: it is at most a known context window
- protection: an attempt that is retried is charged
  edits:
    - file: src/models/caller.ts
      old: const usage = mayBeCharged ?
      new: const usage = signal.aborted ?
  test: test/guarantees/budgets.test.ts
  title: retries and compaction draw on the cap
- protection: what a crash is charged is labelled as an estimate
  edits:
    - file: src/budget/ledger.ts
      old: "estimated: true,"
      new: "estimated: false,"
  test: test/guarantees/budgets.test.ts
  title: a reservation left by a crash
