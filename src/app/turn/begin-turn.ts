import { keepReserve } from "../../base/disk-reserve.ts";
import type { EventOf, WorkspaceMode } from "../../events/schema.ts";
import type { Policy } from "../../policy/policy.ts";
import type { Berth } from "../../sessions/berth.ts";
import { inPlacePlacement } from "../../sessions/in-place-placement.ts";
import type { Session } from "../../sessions/session.ts";
import type { TurnSetup } from "../../sessions/turn.ts";
import type { App } from "../app.ts";
import { inForce, policyWarnings } from "../policy/in-force.ts";
import type { Preparation } from "./preparation.ts";

export const NO_SANDBOX_WARNING =
  "Running with --no-sandbox: commands can read and change any of your files and reach the network. The file and network promises do not hold.";

const NO_CREDENTIALS_WARNING = "With --no-sandbox there is no proxy, so network.credentials adds nothing.";

export async function governTurn(session: Session, { audit }: Policy): Promise<void> {
  try {
    await session.audit.govern(audit, session.project);
  } catch (error) {
    await session.setStatus("refused").catch(() => {});
    throw error;
  }
}

/** Gives a held session its workspace. For a staged turn, also the stage. */
export async function placeTurn(
  app: App,
  session: Session,
  prepared: Preparation,
  mode: WorkspaceMode,
  berth?: Berth,
) {
  await governTurn(session, prepared.policy);
  const parts = { ...prepared, log: session.log, berth };
  if (mode === "in_place") return { placement: inPlacePlacement(parts), staged: undefined };
  const { StagedPlacement } = await import("../../sessions/staged-placement.ts");
  const { Stage } = await import("../../workspace/staging/stage.ts");
  keepReserve(app.host.home);
  await session.files?.take();
  const stage = new Stage(prepared.survey.project, session.id);
  const placement = new StagedPlacement(parts, stage, {
    layer: app.config.staging,
    readOnly: mode === "read_only",
    // A key asks for the diff if it wants one.
    shows: app.actor === undefined ? "hunks" : "files",
  });
  return { placement, staged: placement };
}

/** Logs the start of a turn, with what its user must know about it. */
export function announce(
  app: App,
  setup: TurnSetup & Preparation,
  about: Pick<
    EventOf<"turn_started">,
    "prompt" | "agent" | "agent_file" | "runtime" | "interactive" | "model" | "caps"
  >,
) {
  const { log } = setup.session;
  log.append({
    type: "turn_started",
    ...about,
    policy_files: setup.policyFiles,
    ...inForce(app.host, setup.survey.project.root, setup.policy),
    env: setup.envFlags,
    cwd: setup.cwd,
    workspace: setup.mode,
    sandbox: setup.backend.name,
    template: setup.template?.name,
    transcript: app.transcripts,
  });
  for (const message of warningsOf(setup)) log.warn(message);
}

export function warningsOf({ policy, warnings, backend }: Preparation): string[] {
  const voided = [NO_SANDBOX_WARNING, ...(policy.credentials.length > 0 ? [NO_CREDENTIALS_WARNING] : [])];
  return [...policyWarnings(policy), ...warnings, ...(backend.strength === "none" ? voided : [])];
}
