import type { Asking, OnAsk, Prompt } from "../../approvals/asking.ts";
import { LIMITS } from "../../base/limits.ts";
import type { App } from "../app.ts";

export interface AskOptions {
  /** With neither, a person is asked if there is a `promptPerson`, and otherwise the run waits. */
  onAsk?: "deny" | "wait";
  promptPerson?: Prompt;
  /** Whether whoever started it can answer frames. If that is not known, a frame waits as any question does. */
  frames?: boolean;
}

const NO_FRAMES = { denyBecause: "this client can give none" };

export function askingOfRun(app: App, options: AskOptions, resumed: boolean): Asking {
  const onAsk = onAskOfRun(app, options);
  return { ...common(app), tool: onAsk, connection: onAsk, frame: onFrame(app, options), resumed };
}

/** A command cannot be resumed, and once it runs, the terminal's input is its own. */
export function askingOfExec(app: App, { promptPerson }: AskOptions): Asking {
  return {
    ...common(app),
    tool: promptPerson ?? { denyBecause: "exec has no terminal to ask on" },
    connection: { denyBecause: "exec cannot ask while its command runs" },
    frame: NO_FRAMES,
    resumed: false,
  };
}

export function askingOfSandbox(app: App): Asking {
  return askingNobody(app, "a sandbox has nobody to ask", false);
}

/** For a turn in another agent's own terminal interface. */
export function askingOfOpen(app: App, resumed: boolean): Asking {
  return askingNobody(app, "nobody can be asked while an agent has the terminal", resumed);
}

function askingNobody(app: App, denyBecause: string, resumed: boolean): Asking {
  const denial = { denyBecause };
  return { ...common(app), tool: denial, connection: denial, frame: denial, resumed };
}

/** A client that says that it answers frames is shown them, whatever it wants done where a rule asks. */
function onFrame(app: App, options: AskOptions): OnAsk {
  if (options.frames === false) return NO_FRAMES;
  return onAskOfRun(app, options.frames ? { promptPerson: options.promptPerson } : options);
}

function onAskOfRun({ transcripts }: App, { onAsk, promptPerson }: AskOptions): OnAsk {
  if (onAsk === "deny") return { denyBecause: "the run has --on-ask deny" };
  if (promptPerson && onAsk !== "wait") return promptPerson;
  return transcripts ? "wait" : { denyBecause: "a run with transcripts off cannot wait for it" };
}

function common({ config, transcripts }: App) {
  return { expirySeconds: config.approval_seconds ?? LIMITS.defaultApprovalSeconds, transcripts };
}
