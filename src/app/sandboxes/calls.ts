import { newId } from "../../base/ids.ts";
import { Problem, type ProblemCode } from "../../base/problem.ts";
import type { ToolAction } from "../../gate/action.ts";
import type { Gate } from "../../gate/gate.ts";
import { GuestError } from "../../sandbox/sandbox.ts";

export type SandboxCall = Pick<ToolAction, "name" | "effect" | "input" | "summary" | "path" | "command">;

const FAULTS: Record<string, [ProblemCode, string]> = {
  ENOENT: ["not_found", "does not exist"],
  ESRCH: ["not_found", "has ended"],
  EISDIR: ["invalid_request", "is a folder"],
  ENOTDIR: ["invalid_request", "is not a folder, or lies beneath a file"],
  EEXIST: ["conflict", "exists already"],
  EPIPE: ["conflict", "takes no more input"],
  EACCES: ["refused", "may not be accessed"],
  EROFS: ["refused", "is read-only in this sandbox"],
  ENOSPC: ["too_large", "cannot be written: the disk is full"],
};

/** What went wrong inside, as the caller's problem. */
export function problemOf(error: unknown, subject: string): unknown {
  if (!(error instanceof GuestError)) return error;
  const known = Object.hasOwn(FAULTS, error.code) ? FAULTS[error.code] : undefined;
  const [code, fault] = known ?? ["invalid_request", `failed: ${error.message}`];
  return new Problem(code, `${subject} ${fault}.`, "Check it in the sandbox.");
}

/** Records a call that cannot run as it was made, and gives its problem back. */
export async function refused(gate: Gate, call: SandboxCall, problem: Problem): Promise<Problem> {
  await gate.refuse(actionOf(call), { outcome: "failed", output: "", summary: problem.message });
  return problem;
}

function actionOf(call: SandboxCall): ToolAction {
  return { kind: "tool", callId: `call_${newId()}`, ...call };
}

/** Does what a caller asks of a sandbox as a tool call, so that the same rules judge it and the same trail has it. */
export async function throughGate<T>(
  gate: Gate,
  call: SandboxCall,
  effect: () => Promise<T>,
  summaryOf: (value: T) => { summary: string; failed?: boolean } = () => ({ summary: "" }),
): Promise<T> {
  let outcome: { value: T } | { error: unknown } | undefined;
  const result = await gate.perform(actionOf(call), async () => {
    try {
      outcome = { value: await effect() };
      const { summary, failed } = summaryOf(outcome.value);
      return { outcome: failed ? "failed" : "done", output: "", summary };
    } catch (error) {
      if (!(error instanceof GuestError || error instanceof Problem)) throw error;
      outcome = { error: problemOf(error, call.path ?? "The program or its folder") };
      return { outcome: "failed", output: "", summary: error.message };
    }
  });
  if (!outcome)
    throw new Problem(
      "refused",
      result?.output ?? "It was denied.",
      "Run `paddock policy suggest` for the rule.",
    );
  if ("error" in outcome) throw outcome.error;
  return outcome.value;
}
