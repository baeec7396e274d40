import { once } from "node:events";
import { PaddockError } from "../../base/errors.ts";
import { isWithin } from "../../base/paths.ts";
import type { Mount } from "../../sandbox/backend.ts";
import type { Session } from "../../sessions/session.ts";
import { SharedPlacement } from "../../sessions/shared-placement.ts";
import { runTurn, type TurnContext, type TurnEnd } from "../../sessions/turn.ts";
import { withSandbox } from "../../sessions/with-sandbox.ts";
import { askingOfSandbox } from "../turn/asking.ts";
import { announce, placeTurn } from "../turn/begin-turn.ts";
import { type LiveParts, LiveSandbox } from "./live-sandbox.ts";

/** Where programs written for E2B expect their files. */
const USUAL_FOLDER = "/home/user";

const EXPIRED = new PaddockError(
  "limit",
  "The sandbox's time to live ran out.",
  "Create another, and extend it in time.",
);

type Plan = Pick<LiveParts, "app" | "draft" | "request" | "prepared" | "ports">;

/** Runs the turn that a sandbox is. `onStanding` is called once it takes commands. */
export async function stand(
  plan: Plan,
  session: Session,
  signal: AbortSignal,
  onStanding: (live: LiveSandbox) => void,
): Promise<TurnEnd> {
  const { app, prepared } = plan;
  const { placement: own, staged } = await placeTurn(app, session, prepared, "staged");
  if (!staged) throw new Error("A staged turn has a stage.");
  // So that another runtime, which needs a sandbox of its own, can work on the same files.
  const placement = new SharedPlacement(own, prepared, []);
  const setup = {
    ...prepared,
    session,
    mode: "staged",
    placement,
    asking: askingOfSandbox(app),
    signal,
  } as const;
  return runTurn(setup, {
    async perform(context) {
      announce(app, setup, { prompt: "" });
      let live: LiveSandbox | undefined;
      try {
        const ending = await withSandbox(
          context,
          async (sandbox) => {
            await sandbox.prepare();
            live = new LiveSandbox({ ...plan, context, sandbox, staged });
            onStanding(live);
            const failed = sandbox.guest.exited.then(() => sandbox.prepare()).then(() => "killed" as const);
            const stopped = once(context.signal, "abort").then(() => Promise.reject(context.signal.reason));
            return Promise.race([live.ending, failed, stopped]);
          },
          { mounts: usualFolder(context) },
        );
        if (ending === "expired") throw EXPIRED;
        return { text: "", outputs: {} };
      } finally {
        live?.end("killed");
        await Promise.all([live?.processes.settle(), Promise.allSettled(live?.agents ?? [])]);
      }
    },
  });
}

function usualFolder({ workspace, setup }: TurnContext): Mount[] {
  const places = [workspace.path, ...setup.view.mounts.map(({ target }) => target)];
  const isTaken = places.some((path) => isWithin(USUAL_FOLDER, path) || isWithin(path, USUAL_FOLDER));
  return isTaken ? [] : [{ kind: "link", target: USUAL_FOLDER, pointsTo: workspace.path }];
}
