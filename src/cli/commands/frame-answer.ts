import { withApp } from "../../app/app.ts";
import { type ApprovalSummary, answerApproval, showApproval } from "../../app/sessions/approvals.ts";
import { closedAlready } from "../../approvals/closed.ts";
import { frameIn } from "../../approvals/frames.ts";
import { PaddockError } from "../../base/errors.ts";
import type { Answer } from "../../events/schema.ts";
import { buttonsOf, fieldsOf } from "../../frames/nodes.ts";
import type { Frame } from "../../frames/schema.ts";
import type { CommandContext } from "../context.ts";
import { showAnswered } from "./approvals.ts";
import { promptAtTerminal } from "./turn-flags.ts";

interface Flags {
  json?: boolean;
  action?: string;
  value?: string[];
}

export async function answerFrame(context: CommandContext, id: string, flags: Flags): Promise<number> {
  const isTyped = flags.action === undefined && flags.value === undefined && !flags.json;
  const ask = isTyped ? promptAtTerminal(context) : undefined;
  const answered = await withApp(context.host, context.warn, async (app) => {
    const approval = await showApproval(app, id);
    const frame = requireFrame(approval);
    const answer = ask ? await ask(approval, context.signal) : answerInFlags(frame, flags);
    if (!answer) throw new PaddockError("cancelled", `Frame ${id} was not answered.`, "It is still open.");
    return answerApproval(app, id, answer);
  });
  return showAnswered(context, answered, { ...flags, isShowing: ask !== undefined });
}

function requireFrame(approval: ApprovalSummary): Frame {
  const { id, kind, status } = approval;
  if (kind !== "frame") {
    const remedy = `Use \`paddock approvals approve ${id}\` or \`deny\`.`;
    throw new PaddockError("usage", `Question ${id} is an approval, not a frame.`, remedy);
  }
  if (status !== "pending") throw closedAlready(approval);
  const frame = frameIn(approval);
  if (frame) return frame;
  throw new PaddockError("usage", `Frame ${id} was not kept.`, "Answer it on the terminal that shows it.");
}

/** A button is never pressed by default. */
function answerInFlags(frame: Frame, { action, value = [] }: Flags): Answer {
  if (action === undefined) {
    const actions = buttonsOf(frame).map((button) => button.action);
    throw new PaddockError(
      "usage",
      "No button is named.",
      `Give --action, with one of: ${actions.join(", ")}.`,
    );
  }
  const checkboxes = fieldsOf(frame).flatMap(({ type, name }) => (type === "checkbox" ? [name] : []));
  const values = value.map((flag) => {
    const [, name, text] = /^([^=]+)=(.*)$/s.exec(flag) ?? [];
    if (name === undefined) throw new PaddockError("usage", "A --value has no name.", "Write NAME=VALUE.");
    const isSwitch = checkboxes.includes(name) && (text === "true" || text === "false");
    return [name, isSwitch ? text === "true" : text];
  });
  return { verdict: "once", action, values: Object.fromEntries(values) };
}
