import type { Publication } from "../../gateway/network.ts";
import type { CommandContext } from "../context.ts";

/** The flags that `run` and `exec` share. */
export interface TurnFlags {
  policy?: string[];
  env?: string[];
  publish?: Publication[];
  sandbox: boolean;
}

export function turnOptions(
  { signal }: CommandContext,
  { policy = [], env = [], publish = [], sandbox }: TurnFlags,
) {
  return { policyFiles: policy, env, publish, sandbox, signal };
}
