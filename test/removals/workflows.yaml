- protection: a tick starts one run, however many schedulers see it
  edits:
    - file: src/app/triggers/scheduler.ts
      old: .where("tick", "<", tick)
      new: ""
  test: test/guarantees/workflow-triggers.test.ts
  title: two schedulers on one home

- protection: copies of a delivery that arrive together start one run
  edits:
    - file: src/app/triggers/deliveries.ts
      old: return Boolean(numInsertedOrUpdatedRows);
      new: return true;
  test: test/guarantees/workflow-triggers.test.ts
  title: a webhook delivered five times

- protection: a finished step never runs again
  edits:
    - file: src/workflows/embedded/journal.ts
      old: if (!isEntry(event)) continue;
      new: if (!isEntry(event) || event.kind === "model") continue;
  test: test/guarantees/workflow-crashes.test.ts
  title: SIGKILL at seeded points

- protection: a step caught mid-effect waits for a person's choice
  edits:
    - file: src/workflows/embedded/attempt-runner.ts
      old: "mark ? !this.task.isRepeatable :"
      new: "mark ? false :"
  test: test/guarantees/workflow-crashes.test.ts
  title: a step caught mid-effect

- protection: a fan-out stops at its ceiling
  edits:
    - file: src/workflows/interpreter/fan-out.ts
      old: "{ max_total_cost_usd, max_total_tokens });"
      new: "{ max_total_tokens });"
  test: test/guarantees/workflow-ceilings.test.ts
  title: a fan-out that reaches its ceiling

- protection: at a ceiling, the items that wait are not launched
  edits:
    - file: src/workflows/interpreter/branch.ts
      old: this.failure ??= failure;
      new: this.failure ??= failure; if (urgency === "gently") return;
  test: test/guarantees/workflow-ceilings.test.ts
  title: an item that waits for room

- protection: at a ceiling, the calls that are reserved finish
  edits:
    - file: src/workflows/interpreter/interpreter.ts
      old: site.branch.stop(outcome, "gently")
      new: site.branch.stop(outcome, "now")
  test: test/guarantees/workflow-ceilings.test.ts
  title: a call that is under way

- protection: at a ceiling, the finished items are kept
  edits:
    - file: src/workflows/interpreter/fan-out.ts
      old: return { ...failure, output };
      new: "return { ...failure, output: [] };"
  test: test/guarantees/workflow-ceilings.test.ts
  title: a fan-out that reaches its ceiling

- protection: a fan-out with no ceiling draws on its run's budget
  edits:
    - file: src/workflows/interpreter/fan-out.ts
      old: ceilingsWith(site, site.at,
      new: "ceilingsWith({ ...site, ceilings: [] }, site.at,"
  test: test/guarantees/workflow-ceilings.test.ts
  title: a fan-out with no ceiling of its own

- protection: no input can pose as an approval
  edits:
    - file: src/workflows/interpreter/graph.ts
      old: Record<string, JsonObject> = {};
      new: Record<string, JsonObject> = { ...inputs.steps };
    - file: src/workflows/interpreter/graph.ts
      old: steps[step.id] = entryOf
      new: steps[step.id] ??= entryOf
  test: test/guarantees/workflow-crashes.test.ts
  title: no input, output or signal can pose

- protection: a model is shown the whole schema that validates its frame
  edits:
    - file: src/frames/json-schema.ts
      old: delete jsonSchema.default;
      new: delete jsonSchema.default; delete jsonSchema.pattern;
  test: test/models/api-frames.test.ts
  title: judges frames as Paddock does

- protection: a frame's schema is not sent in strict mode
  edits:
    - file: src/models/apis/shared-options.ts
      old: "toolOptions: { strict: false },"
      new: ""
  test: test/models/api-frames.test.ts
  title: judges frames as Paddock does

- protection: an invalid frame is never coerced
  edits:
    - file: src/frames/schema.ts
      old: const flag = z.boolean()
      new: const flag = z.coerce.boolean()
  test: test/guarantees/frames.test.ts
  title: a frame that is invalid
- protection: a step that is safe by kind is repeated unasked
  edits:
    - file: src/workflows/interpreter/interpreter.ts
      old: "!hasEffect || site.isIdempotent"
      new: site.isIdempotent
  test: test/guarantees/workflow-crashes.test.ts
  title: only a step that is safe by kind
- protection: a tool step is not safe by kind
  edits:
    - file: src/workflows/interpreter/interpreter.ts
      old: ' || work.type === "tool"'
      new: ""
  test: test/guarantees/workflow-crashes.test.ts
  title: only a step that is safe by kind
- protection: an agent step is not safe by kind
  edits:
    - file: src/workflows/interpreter/interpreter.ts
      old: ' || work.type === "agent"'
      new: ""
  test: test/guarantees/workflow-crashes.test.ts
  title: only a step that is safe by kind
- protection: a script is not safe by kind
  edits:
    - file: src/workflows/interpreter/interpreter.ts
      old: hasEffect = work.type === "run" ||
      new: hasEffect =
  test: test/guarantees/workflow-crashes.test.ts
  title: a step caught mid-effect
- protection: an item that needs more than its ceiling has left stops as limit
  edits:
    - file: src/workflows/embedded/attempt-runner.ts
      old: "return { status, output: null, error: { message, remedy }, final };"
      new: 'return { status: status === "limit" ? "failed" : status, output: null, error: { message, remedy }, final };'
  test: test/guarantees/workflow-ceilings.test.ts
  title: a fan-out that reaches its ceiling
- protection: the references in a frame's schema resolve
  edits:
    - file: src/frames/json-schema.ts
      old: replaceAll("__schema0", "node")
      new: replaceAll("/__schema0", "/node")
  test: test/models/api-frames.test.ts
  title: judges frames as Paddock does
- protection: an invalid frame gets a message that says where and why
  edits:
    - file: src/tools/ui-present.ts
      old: faultsText(reading.faults)
      new: '"is invalid"'
  test: test/guarantees/frames.test.ts
  title: a frame that is invalid
