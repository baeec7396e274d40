import { Problem } from "../../base/problem.ts";
import { sha256 } from "../../base/sha256.ts";
import { PROPOSAL_CALL } from "../../events/proposal-events.ts";
import { readEvents } from "../../events/read-events.ts";
import type { App } from "../app.ts";
import { policyFilesOf } from "../audit/record.ts";
import { loadPolicy } from "../policy/load.ts";
import type { StagedWork } from "../review/staged-work.ts";
import { type AskOptions, askingOfRun } from "../turn/asking.ts";
import { admit } from "./admit.ts";
import type { Proposal } from "./proposal.ts";

export interface Asker extends Pick<AskOptions, "promptPerson"> {
  signal: AbortSignal;
  /** How the question with this id is answered, for one who cannot be asked at once. */
  remedy(approvalId: string): string;
}

/** Makes what a person or a key has asked for. Where a rule asks, the same request goes through once it is approved. */
export async function propose<Result>(
  app: App,
  work: StagedWork,
  proposal: Proposal<Result>,
  asker: Asker,
): Promise<Result> {
  await work.govern?.();
  const policyFiles = await policyFilesOf(app, work.sessionId);
  const { policy } = await loadPolicy(app, work.stage.project, { policyFiles });
  const asking = askingOfRun(app, asker, false);
  const callId = await callIdOf(work, proposal);
  const admitted = await admit(app, work, proposal, { policy, asking, callId, signal: asker.signal });
  if ("made" in admitted) return admitted.made;
  const id = admitted.waitingFor[0]?.id ?? "";
  throw new Problem("waiting", `${proposal.name} waits for the approval ${id}.`, asker.remedy(id));
}

/** A request that is made again while it waits is the same call. Once that has been decided, it is a new one. */
async function callIdOf({ session }: StagedWork, { name, input }: Proposal<unknown>): Promise<string> {
  const stem = `${PROPOSAL_CALL}${sha256(JSON.stringify([name, input])).slice(0, 16)}_`;
  let decided = 0;
  for await (const event of readEvents(session.store, session.id, "tool_call")) {
    if (event.type === "tool_call" && event.call_id.startsWith(stem)) decided++;
  }
  return stem + (decided + 1);
}
