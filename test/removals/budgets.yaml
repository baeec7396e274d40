- protection: a model rule holds on the requested name
  edits:
    - file: src/policy/model-rules.ts
      old: for (const name of names) {
      new: for (const name of names.slice(-1)) {
  test: test/guarantees/budgets.test.ts
  title: hold on the requested and the resolved name

- protection: a model rule holds on the name that an alias resolves to
  edits:
    - file: src/policy/model-rules.ts
      old: for (const name of names) {
      new: for (const name of names.slice(0, 1)) {
  test: test/guarantees/budgets.test.ts
  title: hold on the requested and the resolved name

- protection: a resume is refused before it changes its session
  edits:
    - file: src/app/turn/plan-run.ts
      old: "model: await admitModel(app, policy, model, () => openModel(app, model))"
      new: "model: await (options.resume ? openModel(app, model) : admitModel(app, policy, model, () => openModel(app, model)))"
  test: test/guarantees/budgets.test.ts
  title: hold on the requested and the resolved name

- protection: a switch of model is judged at once
  edits:
    - file: src/app/chat/sitting.ts
      old: "this.#cast = await this.#planned({ agent, runtime, model, mode, prompt: STAND_IN }, castOf);"
      new: ""
  test: test/guarantees/chat.test.ts
  title: a switch of model is judged on both names

- protection: a child is under its parent's model rules
  edits:
    - file: src/policy/inherit.ts
      old: "[...parent.layers, own]"
      new: "[...parent.layers.map((layer) => ({ ...layer, rules: { ...layer.rules, models: undefined } })), own]"
  test: test/guarantees/children.test.ts
  title: refuses the run before anything runs

- protection: a workflow's waiting call is judged again before it leaves
  edits:
    - file: src/gate/model-calls.ts
      old: if (refusal) return this.#refuse(action, refusal);
      new: ""
  test: test/guarantees/workflow-ceilings.test.ts
  title: model rules hold on a step's alias

- protection: the model that another agent names is judged
  edits:
    - file: src/gate/model-calls.ts
      old: refusals.refusalByRule(policy, [...aliases, model])
      new: undefined
  test: test/guarantees/gateway.test.ts
  title: a model that an agent names is judged

- protection: the reservations of other processes count against a cap
  edits:
    - file: src/budget/ledger.ts
      old: .rows.map(fromRow),
      new: .rows.map(fromRow).filter(({ owner }) => owner === ownerIn(transaction)),
  test: test/guarantees/budgets.test.ts
  title: eight runs in two projects that share a daily cap

- protection: a child draws on its parent's cap
  edits:
    - file: src/app/children/delegation.ts
      old: "accounts: this.#accounts,"
      new: "accounts: [],"
  test: test/guarantees/children.test.ts
  title: eight children never pass the shared cap

- protection: near the cap a call waits for others to settle
  edits:
    - file: src/gate/model-calls.ts
      old: const PATIENCE_MS = 30_000;
      new: const PATIENCE_MS = 0;
  test: test/guarantees/budgets.test.ts
  title: near the cap a call waits for another to settle

- protection: a call is not refused while the floor's worth of room remains
  edits:
    - file: src/budget/fit.ts
      old: later && later.outputTokens < floor
      new: later
  test: test/guarantees/budgets.test.ts
  title: a call is not refused while

- protection: a reply that a lowered cap cut short ends the turn as limit
  edits:
    - file: src/models/caller.ts
      old: if (ticket.ifCutShort && reachedCap) throw ticket.ifCutShort;
      new: ""
  test: test/guarantees/budgets.test.ts
  title: a session's cost cap lowers the reply's cap

- protection: another agent never sees the tool calls of a reply that was cut short
  edits:
    - file: src/gateway/models/metered-call.ts
      old: "holdsToolCalls: ticket.ifCutShort !== undefined,"
      new: "holdsToolCalls: false,"
  test: test/guarantees/gateway.test.ts
  title: near the cap the output cap is lowered

- protection: the worst case is a token for each byte
  edits:
    - file: src/models/demand.ts
      old: return Buffer.byteLength(JSON.stringify(value));
      new: return Math.ceil(Buffer.byteLength(JSON.stringify(value)) / 4);
  test: test/budget/worst-case.test.ts
  title: is at least its bytes

- protection: an image adds a stated amount to the worst case
  edits:
    - file: src/models/demand.ts
      old: "* LIMITS.imageTokens"
      new: "* 0"
  test: test/budget/worst-case.test.ts
  title: each image adds a stated amount

- protection: a prefix that the provider has counted is reckoned by that count
  edits:
    - file: src/models/demand.ts
      old: "request.counted?.model === model.name ? request.counted : undefined"
      new: undefined
  test: test/guarantees/budgets.test.ts
  title: a prefix that the provider has counted

- protection: compaction is charged like any call
  edits:
    - file: src/models/caller.ts
      old: 'ticket.settle({ outcome: "done", usage });'
      new: 'ticket.settle({ outcome: "done", usage: purpose === "step" ? usage : undefined });'
  test: test/guarantees/budgets.test.ts
  title: retries and compaction draw on the cap

- protection: a child cannot raise a limit
  edits:
    - file: src/policy/inherit.ts
      old: " && value < (above?.value ?? Number.POSITIVE_INFINITY)"
      new: ""
  test: test/guarantees/children.test.ts
  title: a child cannot raise a limit

- protection: the token cap trips where nothing is known to cost
  edits:
    - file: src/budget/fit.ts
      old: "tokens: demand.inputTokens + outputTokens,"
      new: "tokens: demand.costUsd(outputTokens) ? demand.inputTokens + outputTokens : 0,"
  test: test/guarantees/budgets.test.ts
  title: the token cap trips by itself

- protection: a cap that is not above zero is a load error
  edits:
    - file: src/policy/schema.ts
      old: z.number().positive().max(LIMITS.costCapUsd)
      new: z.number().max(LIMITS.costCapUsd)
  test: test/guarantees/budgets.test.ts
  title: zero, a negative or an infinite cap is an error

- protection: a cost cap on a model with no price is an error
  edits:
    - file: src/gate/accounts.ts
      old: .find((cap) => unitOf(cap) === "nanousd")
      new: .find(() => false)
  test: test/guarantees/budgets.test.ts
  title: the token cap trips by itself

- protection: a reservation that a crash left is charged
  edits:
    - file: src/budget/reservations.ts
      old: charges.settle(transaction, callId, payer, worstCase)
      new: charges.settle(transaction, callId, payer, undefined)
  test: test/guarantees/budgets.test.ts
  title: a reservation left by a crash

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
- protection: a reservation that a crash left holds up nobody
  edits:
    - file: src/gate/round.ts
      old: await chargeAbandoned(this.transaction);
      new: "[];"
  test: test/guarantees/budgets.test.ts
  title: a reservation left by a crash
