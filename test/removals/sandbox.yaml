- protection: a run with no working sandbox is refused
  edits:
    - file: src/app/turn/preparation.ts
      old: |-
        })
            : unsandboxed;
      new: |-
        }).catch(() => unsandboxed)
            : unsandboxed;
  test: test/guarantees/sandbox.test.ts
  title: a run is refused before any request
- protection: running without a sandbox is announced
  edits:
    - file: src/app/turn/begin-turn.ts
      old: 'backend.strength === "none" ? voided : []'
      new: "[]"
  test: test/guarantees/sandbox.test.ts
  title: --no-sandbox is announced and logged
- protection: --no-sandbox is refused where a policy requires a sandbox
  edits:
    - file: src/app/turn/preparation.ts
      old: requireSandbox(policy, bare.strength);
      new: ""
  test: test/guarantees/sandbox.test.ts
  title: --no-sandbox is refused where
- protection: the check for a sandbox reaches a for_each body
  edits:
    - file: src/app/workflows/checks/reach.ts
      old: yield { ...placed, workflow, ceilings };
      new: if (!at.endsWith(".do")) yield { ...placed, workflow, ceilings };
  test: test/guarantees/workflow-steps.test.ts
  title: a workflow that can reach a script is refused before its first step
- protection: each resume of a workflow needs --no-sandbox again
  edits:
    - file: src/app/workflows/resume.ts
      old: if (sandbox && !run.sandboxed) throw needsFlag(run.id);
      new: ""
  test: test/guarantees/sandbox.test.ts
  title: a workflow that has run with --no-sandbox
- protection: the server never resumes a run that had no sandbox
  edits:
    - file: src/app/service/supervisor.ts
      old: .where("sandboxed", "=", 1)
      new: ""
  test: test/guarantees/workflow-server.test.ts
  title: serve resumes a killed run of the command line
- protection: a command's environment is built from nothing
  edits:
    - file: src/sandbox/view/environment.ts
      old: "const env: Record<string, string> = {"
      new: "const env: Record<string, string> = { ...host.env,"
  test: test/guarantees/sandbox.test.ts
  title: for an agent's commands and for exec
- protection: the environment of a hook, an MCP server or a plugin is built from nothing
  edits:
    - file: src/sessions/annexes.ts
      old: "env: { ...setup.view.env,"
      new: "env: { ...process.env, ...setup.view.env,"
  test: test/guarantees/remote-tools.test.ts
  title: has only its own variables
- protection: a value that starts with a dash is not a flag
  edits:
    - file: src/tools/ripgrep.ts
      old: '"--", ...operands'
      new: ...operands
  test: test/guarantees/sandbox.test.ts
  title: a path, pattern or prompt that starts with a dash
- protection: arguments never pass through a shell string
  edits:
    - file: src/sandbox/launcher.ts
      old: '''exec "$@"'''
      new: '''eval "exec $*"'''
  test: test/guarantees/sandbox.test.ts
  title: exec passes its arguments as they are
- protection: a timeout ends processes that ignore SIGTERM
  edits:
    - file: src/sessions/run-command.ts
      old: timer = setTimeout(() => running.kill(), GRACE_MS);
      new: ""
  test: test/guarantees/sandbox.test.ts
  title: when exec times out
- protection: no sandboxed process survives kill -9
  edits:
    - file: src/sandbox/bubblewrap/arguments.ts
      old: '["--die-with-parent"],'
      new: ""
  test: test/guarantees/sandbox.test.ts
  title: when Paddock is killed
- protection: a sandbox that is just starting does not survive kill -9
  edits:
    - file: src/sandbox/launcher.ts
      old: "|| exit 125`"
      new: "|| :`"
    - file: src/sandbox/launcher.ts
      old: const script = [
      new: const script = ["trap '' PIPE",
  test: test/guarantees/sandbox.test.ts
  title: when Paddock is killed just as the sandbox starts
- protection: a duration that would overflow a timer is refused
  edits:
    - file: src/cli/flag-values.ts
      old: value > 0 && value <= LIMITS.durationSeconds
      new: value > 0 && Number.isFinite(value)
  test: test/guarantees/sandbox.test.ts
  title: "--timeout "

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
- protection: a cancel ends the whole process tree
  edits:
    - file: src/sessions/with-sandbox.ts
      old: signal.addEventListener("abort", stop);
      new: ""
  test: test/guarantees/sandbox.test.ts
  title: when a server's turn is cancelled
- protection: each resume of a session needs --no-sandbox again
  edits:
    - file: src/app/turn/plan-run.ts
      old: "{ ...options, policyFiles, template }"
      new: '{ ...options, policyFiles, template, sandbox: options.sandbox && lastTurn?.sandbox !== "none" }'
  test: test/guarantees/sandbox.test.ts
  title: "--no-sandbox is announced and logged"
- protection: the server's token is not inherited by a command
  edits:
    - file: src/sandbox/view/environment.ts
      old: const PREFERENCES = [
      new: const PREFERENCES = ["PADDOCK_TOKEN",
  test: test/guarantees/sandbox.test.ts
  title: for an agent's commands and for exec
- protection: the server's token is refused as a variable, by any name
  edits:
    - file: src/app/secrets/barred-variables.ts
      old: ...installationSecrets(host.env),
      new: "...installationSecrets({ ...host.env, PADDOCK_TOKEN: undefined }),"
  test: test/guarantees/server-access.test.ts
  title: the server's token enters no sandbox
