import type { CommandContext } from "../context.ts";

/** The flags that `run` and `exec` share. */
export interface TurnFlags {
  policy?: string[];
  env?: string[];
  sandbox: boolean;
}

export function turnOptions({ signal }: CommandContext, { policy = [], env = [], sandbox }: TurnFlags) {
  return { policyFiles: policy, env, sandbox, signal };
}
