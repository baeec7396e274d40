import type { RunOptions } from "../../turn/plan-run.ts";
import type { RunSetting } from "../context.ts";
import { filesOfRun } from "./run-files.ts";

/** A step's turn has the run's terms, and nothing else that a flag could give. */
export function turnOptions(setting: RunSetting) {
  const { terms, sandbox } = setting;
  return {
    governing: filesOfRun(setting),
    policyFiles: terms.policy_files,
    onAsk: terms.on_ask ?? "wait",
    sandbox,
    signal: new AbortController().signal,
    env: [],
    publish: [],
    apply: false,
    accept: [],
    onEvent: () => {},
  } satisfies Partial<RunOptions>;
}
