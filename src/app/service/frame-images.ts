import type { Caller } from "../../access/roles.ts";
import { frameIn } from "../../approvals/frames.ts";
import { readApproval } from "../../approvals/records.ts";
import { formatDestination } from "../../base/addresses.ts";
import { LIMITS } from "../../base/limits.ts";
import { notFound, Problem } from "../../base/problem.ts";
import { Turnstile } from "../../base/turnstile.ts";
import { readLastTurn } from "../../events/read-events.ts";
import { imagesOf } from "../../frames/links.ts";
import { Refusal } from "../../gateway/refusal.ts";
import { fetchImage, type ImageRoute } from "../../gateway/web/image.ts";
import { policyBeneath } from "../../policy/inherit.ts";
import type { Policy } from "../../policy/policy.ts";
import { findSession, type SessionRecord } from "../../sessions/records.ts";
import { projectOfSession } from "../../workspace/project.ts";
import { recordBefore } from "../audit/record.ts";
import { loadPolicy } from "../policy/load.ts";
import { findAgent } from "./agents.ts";
import { getFrame } from "./approvals.ts";
import type { Service } from "./service.ts";

/** Each is held in memory until its type is known. */
const fetches = new Turnstile(LIMITS.frameImagesAtOnce);

/** An image that a frame names, under today's policy. */
export async function getFrameImage(
  service: Service,
  caller: Caller,
  { id, url, signal }: { id: string; url: string; signal: AbortSignal },
) {
  const approval = await getFrame(service, caller, id);
  const frame = frameIn(approval);
  if (!frame || !imagesOf(frame).includes(url)) throw notFound("image of that frame at", url);
  const app = service.appFor(caller);
  const session = await findSession(app.store, (await readApproval(app.store, id)).session_id);
  const about = { project: session.project, session: session.id, parent: approval.call_id };
  const route: ImageRoute = {
    policy: await policyOf(service, caller, session),
    env: app.host.env,
    signal,
    record: ({ destination, request }, ruling) =>
      recordBefore(app, {
        kind: "image_requested",
        ...about,
        ...ruling,
        name: formatDestination(destination),
        target: request,
        details: { approval: id },
      }),
  };
  return fetches
    .pass(undefined, signal, () => fetchImage(route, new URL(url)))
    .catch((error) => {
      if (!(error instanceof Refusal)) throw error;
      const code = error.status === 403 ? "refused" : "source_failed";
      throw new Problem(code, `The image was not loaded. ${error.message}`, "Show its description instead.");
    });
}

/** With the layer of the session's agent and of each above it. One that has since been removed grants nothing. */
async function policyOf(service: Service, caller: Caller, session: SessionRecord): Promise<Policy> {
  const { app } = service;
  const above =
    session.parent === null
      ? (await loadPolicy(app, projectOfSession(app.host, session))).policy
      : await policyOf(service, caller, await findSession(app.store, session.parent));
  const name = (await readLastTurn(app.store, session.id))?.agent;
  const agent =
    name === undefined ? undefined : await findAgent(service, caller, name).catch(() => undefined);
  return policyBeneath(above, agent?.layer);
}
