import { Sandbox } from "../sandbox/sandbox.ts";
import type { TurnContext } from "./turn.ts";

/** Stopping the turn closes the sandbox, which ends whatever command is running and all that it started. */
export async function withSandbox<T>(
  { launch, signal }: TurnContext,
  use: (sandbox: Sandbox) => Promise<T>,
): Promise<T> {
  const sandbox = await launch(Sandbox.start);
  const stop = () => sandbox.close(signal.reason);
  signal.addEventListener("abort", stop);
  try {
    signal.throwIfAborted();
    return await use(sandbox);
  } finally {
    signal.removeEventListener("abort", stop);
    await sandbox.close();
  }
}
