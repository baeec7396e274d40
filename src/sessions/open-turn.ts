import { PaddockError } from "../base/errors.ts";
import type { Lodging } from "../runtimes/external/lodging.ts";
import { GuestError, type Sandbox } from "../sandbox/sandbox.ts";
import { type ExternalParts, withLodging } from "./external-turn.ts";
import type { TurnContext } from "./turn.ts";

/** What a shell reports of a program that Ctrl-C ended. */
const INTERRUPTED = 130;

/** The person's terminal, which is an agent's for a while. */
export interface TerminalLoan {
  /** From now on, the signals that the terminal raises go to `forward` alone. */
  begin(forward: (signal: NodeJS.Signals) => void): void;
  /** Call once nothing is left in the sandbox that could write to the terminal. */
  end(): void;
}

/** Runs another agent's own terminal interface until the person leaves it. */
export async function runOpen(context: TurnContext, parts: ExternalParts, loan: TerminalLoan): Promise<void> {
  await context.gate.questions.begin();
  try {
    await withLodging(context, parts, async (lodging, sandbox) => {
      const exitCode = await attach(lodging, sandbox, loan);
      if (lodging.stop) throw lodging.stop;
      if (exitCode !== 0) throw reasonFor(lodging, exitCode);
    });
  } finally {
    loan.end();
  }
}

async function attach(lodging: Lodging, sandbox: Sandbox, loan: TerminalLoan): Promise<number> {
  const { driver, parts } = lodging;
  if (!driver.open) throw new Error(`${parts.runtime.name} has no terminal interface.`);
  const command = lodging.command(sandbox, await driver.open(lodging.stayIn(sandbox)));
  loan.begin((signal) => void sandbox.request("signal", { signal }).catch(() => {}));
  try {
    return (await sandbox.request("attach", command)).exitCode;
  } catch (error) {
    if (!(error instanceof GuestError)) throw error;
    throw new PaddockError(
      "failed",
      `${parts.runtime.title} could not start: ${error.message}.`,
      "A program must be on your PATH or in the project, or in a folder under files.mount.",
    );
  }
}

function reasonFor({ gateway, parts }: Lodging, exitCode: number): PaddockError {
  const { title } = parts.runtime;
  const remedy = "The work so far is kept. Carry on with --resume.";
  if (exitCode === INTERRUPTED) return new PaddockError("cancelled", `${title} was interrupted.`, remedy);
  return (
    gateway?.lastFailure ?? new PaddockError("failed", `${title} ended with exit code ${exitCode}.`, remedy)
  );
}
