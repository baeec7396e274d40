import type { RunOptions } from "../plan-run.ts";
import type { RunSetting } from "./context.ts";

/** A step's turn has the run's terms, and nothing else that a flag could give. */
export function turnOptions({ terms, sandbox }: RunSetting, signal = new AbortController().signal) {
  return {
    policyFiles: terms.policy_files,
    onAsk: terms.on_ask ?? "wait",
    sandbox,
    signal,
    env: [],
    publish: [],
    apply: false,
    accept: [],
    onEvent: () => {},
  } satisfies Partial<RunOptions>;
}
