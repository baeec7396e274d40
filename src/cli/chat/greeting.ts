import { version } from "../../../package.json";
import type { App } from "../../app/app.ts";
import type { Chat, ChatOptions } from "../../app/chat/chat.ts";
import { reviewedOn } from "../../app/review/review-command.ts";
import { withoutValues } from "../../app/secrets/variables.ts";
import type { Host } from "../../base/host.ts";
import { count } from "../../base/wording.ts";
import { named, type Output, styled } from "../terminal.ts";
import { withTilde } from "../views/format.ts";
import { flagsToRepeat } from "../views/resume-command.ts";
import { reviewSteps, showNext } from "../views/staged.ts";

export function showGreeting(out: Output, { project }: Chat, userHome: string): void {
  out.line(
    styled("bold", "Paddock"),
    styled("dim", ` ${version} in `),
    named(withTilde(project.root, userHome), "dim"),
  );
  out.line(styled("dim", "/help for commands and keys, @ to attach a file."));
}

/** With transcripts off there is no conversation to come back to. */
export function showFarewell(
  out: Output,
  chat: Chat,
  options: ChatOptions,
  { host, transcripts }: App,
): void {
  const { sessionId, state } = chat;
  if (sessionId === undefined) return;
  const steps = state.stagedFiles > 0 ? reviewSteps(reviewedOn(host, sessionId)) : [];
  if (steps.length > 0) out.line(`Still staged: ${count(state.stagedFiles, "file")}.`);
  if (transcripts) steps.unshift([resumeOf(sessionId, options, host), "carry on; or --continue"]);
  if (steps.length > 0) showNext(out, steps);
}

function resumeOf(sessionId: string, { env, sandbox, mode }: ChatOptions, { trust }: Host): string {
  const flags = [
    ...flagsToRepeat(withoutValues(env), sandbox, trust?.hash),
    ...(mode === "in_place" ? ["--in-place"] : []),
  ];
  return ["paddock --resume", sessionId, ...flags].join(" ");
}
