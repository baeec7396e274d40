- protection: the refusal of a run with no sandbox names the flag
  edits:
    - file: src/sandbox/bubblewrap/refusals.ts
      old: '"To run with no protection at all, pass --no-sandbox."'
      new: '""'
  test: test/guarantees/sandbox.test.ts
  title: a run is refused before any request
- protection: running without a sandbox is audited
  edits:
    - file: src/audit/from-event.ts
      old: |-
        const details = {
                sandbox,
      new: const details = {
  test: test/guarantees/audit.test.ts
  title: --no-sandbox and a cancelled call are recorded
- protection: the check for a sandbox reaches a child agent
  edits:
    - file: src/app/turn/preparation.ts
      old: requireSandbox(policy, bare.strength);
      new: if (!above) requireSandbox(policy, bare.strength);
  test: test/guarantees/children.test.ts
  title: refuses the run before anything runs
- protection: a file's duration that would overflow a timer is refused
  edits:
    - file: src/base/config/fields.ts
      old: .max(LIMITS.durationSeconds)
      new: ""
  test: test/guarantees/sandbox.test.ts
  title: "max_seconds: "
- protection: a tool call's duration that would overflow a timer is refused
  edits:
    - file: src/tools/shell.ts
      old: .max(LIMITS.durationSeconds)
      new: ""
  test: test/guarantees/sandbox.test.ts
  title: a longer timeout goes back to the model
