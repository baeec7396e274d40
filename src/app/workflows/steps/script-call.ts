import { PaddockError } from "../../../base/errors.ts";
import { formatBytes, LIMITS } from "../../../base/limits.ts";
import { widenCuts } from "../../../base/redaction/cuts.ts";
import { clipMiddle } from "../../../base/wording.ts";
import type { ToolAction } from "../../../gate/action.ts";
import { judgedScript } from "../../../policy/shell/parts.ts";
import { killedNote } from "../../../sandbox/resources/killed.ts";
import { GuestError, type Sandbox } from "../../../sandbox/sandbox.ts";
import type { TurnContext } from "../../../sessions/turn.ts";
import { printedText } from "../../../tools/shell.ts";
import { isStored } from "../../../workflows/definition/revisions.ts";
import { type Bundle, workflowsOf } from "../../../workflows/definition/types.ts";
import { bodiesOf } from "../../../workflows/definition/walk.ts";
import type { Effect } from "../../../workflows/interpreter/engine.ts";
import {
  completed,
  failed,
  isFailure,
  type Outcome,
  timedOut,
} from "../../../workflows/interpreter/outcome.ts";
import { requireAllowedSecrets } from "../../access/tenant-rules.ts";
import { scriptVariables } from "../../secrets/variables.ts";
import type { RunSetting } from "../context.ts";
import { type Call, failureOfCall } from "./call.ts";

type Script = Extract<Effect, { type: "run" }>;

/** How much of the end of stderr a failure quotes. */
const QUOTED_CHARACTERS = 500;
/** For the guest to end a script that has timed out, and hand over what it printed. */
const GRACE_MS = 5000;
/** As `timeout` and `paddock exec` give it. */
const TIMED_OUT_CODE = 124;
const USE_STDIN = "Pass that value in stdin.";

/** The variables that it runs with, its secrets among them. Throws if any may not, or cannot, be passed. */
export async function admitScript(
  { app, project, bundle }: RunSetting,
  { script, env, secrets }: Pick<Script, "script" | "env" | "secrets">,
) {
  requirePassable("The script", script, "Put it in a file of the project, and run that.");
  for (const [name, value] of Object.entries(env))
    requirePassable(`The variable ${name}`, `${name}=${value}`, USE_STDIN);
  const ofStored = secrets.filter((name) => isOfStored(bundle, name));
  await requireAllowedSecrets(app, project, ofStored);
  return scriptVariables(app, env, secrets);
}

/** As with agents, a project's allowance binds what its keys have stored, and not the operator's own files. */
function isOfStored(bundle: Bundle, secret: string): boolean {
  const stored = workflowsOf(bundle).filter(isStored);
  return stored.flatMap(bodiesOf).some(({ body }) => body.secrets?.includes(secret));
}

function requirePassable(what: string, text: string, remedy: string): void {
  if (text.includes("\0")) throw new PaddockError("usage", `${what} holds a zero byte.`, remedy);
  if (Buffer.byteLength(text) < LIMITS.stepVariableBytes) return;
  const message = `${what} is over the ${formatBytes(LIMITS.stepVariableBytes)} that Linux allows it.`;
  throw new PaddockError("usage", message, remedy);
}

export async function scriptCall(setting: RunSetting, work: Script, timeoutMs?: number): Promise<Call> {
  const { script, env, stdin, secrets } = work;
  const variables = await admitScript(setting, work);
  const input = {
    command: script,
    env: Object.keys(env).length > 0 ? env : undefined,
    stdin,
    secrets: secrets.length > 0 ? secrets : undefined,
  };
  return {
    onlyReads: false,
    graceMs: GRACE_MS,
    async perform({ context, identity, lend }) {
      const action: ToolAction = {
        kind: "tool",
        ...judgedScript(work),
        ...identity,
        input,
        summary: script,
      };
      let ran: Ran | undefined;
      const result = await context.gate.perform(action, async () => {
        ran = await lend((sandbox) => runScript(context, sandbox, { ...work, timeoutMs }, variables));
        const { outcome, output, summary } = ran;
        return { outcome: isFailure(outcome) ? "failed" : "done", output, summary };
      });
      if (!ran) return result && failureOfCall(result);
      // Few programs say why a connection failed, so the gate has added that.
      const notes = result?.output.match(/(?<=\n\[)Connection denied by policy: .*(?=\]$)/gm) ?? [];
      if (!isFailure(ran.outcome) || notes.length === 0) return ran.outcome;
      const { message, remedy } = ran.outcome.error;
      return { ...ran.outcome, error: { message: [message, ...notes].join("\n"), remedy } };
    },
  };
}

/** The outcome, and what the log shows of it. */
interface Ran {
  outcome: Outcome;
  output: string;
  summary: string;
}

async function runScript(
  { network, workspace, policy, log }: TurnContext,
  sandbox: Sandbox,
  { script, stdin, timeoutMs }: Script & { timeoutMs?: number },
  variables: Record<string, string>,
): Promise<Ran> {
  const { equip } = await network.entrance(workspace.sandboxed);
  const { env } = equip({ mounts: [], cwd: workspace.cwd, env: variables });
  const flags = sandbox.shell.endsWith("bash") ? ["--norc", "-e", "-o", "pipefail"] : ["-e"];
  const argv = [sandbox.shell, ...flags, "-c", "--", script];
  // The policy's `max_seconds` ends it sooner than a longer one would.
  const ownMs = timeoutMs && Math.min(timeoutMs, LIMITS.durationSeconds * 1000);
  const answer = await sandbox.request("script", { argv, env, stdin, timeoutMs: ownMs }).catch(explainStart);
  if (answer.stdout.bytesCut > 0) {
    const message = `The script printed over ${formatBytes(LIMITS.stepStdoutBytes)} to stdout, and was ended.`;
    const outcome = failed(message, "Write it to a file of the project, for a later step to read.");
    return { outcome, output: "", summary: "too much output" };
  }
  const exitCode = answer.timedOut ? TIMED_OUT_CODE : answer.exitCode;
  const [stdout, stderr] = [answer.stdout.head, widenCuts(printedText(answer.stderr), log.redactor)];
  const value = { stdout, stderr, exit_code: exitCode };
  // Redacted before it is cut, while a secret can still be known.
  const output = clipMiddle(log.redactor.text(stdout + stderr), LIMITS.commandOutputBytes);
  if (answer.timedOut)
    return { outcome: { ...timedOut(ownMs ?? 0), output: value }, output, summary: "timed out" };
  const summary = `exit code ${exitCode}`;
  if (exitCode === 0) return { outcome: completed(value), output, summary };
  const lastWords = log.redactor.text(stderr).trim().slice(-QUOTED_CHARACTERS).toWellFormed();
  const message = `The script exited with code ${exitCode}${lastWords ? `: ${lastWords}` : "."}`;
  const remedy =
    killedNote(policy.resources, exitCode) ?? "Correct the script, or give the step retry or on_error.";
  return { outcome: { ...failed(message, remedy), output: value }, output, summary };
}

function explainStart(error: unknown): never {
  if (!(error instanceof GuestError)) throw error;
  if (error.code === "E2BIG") {
    const message = "The variables together are more than Linux allows.";
    throw new PaddockError("failed", message, "Pass the large ones in stdin.");
  }
  const message = `The script could not start: ${error.message}.`;
  throw new PaddockError("failed", message, "Check the sandbox's limits.");
}
