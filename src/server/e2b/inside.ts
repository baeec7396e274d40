// What the routes that work inside a sandbox share.
import { type Call, operation } from "../../app/api/operation.ts";
import type { LiveSandbox } from "../../app/sandboxes/live-sandbox.ts";
import { Sandboxes } from "../../app/sandboxes/sandboxes.ts";
import { Problem } from "../../base/problem.ts";
import { pathArgument } from "../../tools/tool.ts";
import { SANDBOX_HEADER } from "./access.ts";

/** To the client, a home folder is the workspace. */
export const pathInside = pathArgument.overwrite((path) => path.replace(/^~(?=\/|$)/, "."));

/** On these routes the client takes "not found" for a missing file or process. */
export async function addressee({
  service,
  caller,
  header,
}: Pick<Call, "service" | "caller" | "header">): Promise<LiveSandbox> {
  const id = header(SANDBOX_HEADER);
  if (!id) throw new Problem("invalid_request", "No sandbox is named.", "Send the header E2b-Sandbox-Id.");
  try {
    return await Sandboxes.of(service).get(caller, id);
  } catch (error) {
    if (!(error instanceof Problem && error.code === "not_found")) throw error;
    throw new Problem("sandbox_gone", error.message, error.remedy);
  }
}

/** It shares its path with the server's own, and is told apart by the header that names a sandbox. */
export const SANDBOX_HEALTH = operation({
  method: "GET",
  path: "/health",
  summary: "Whether a sandbox is live.",
  permission: "sandbox",
  async handle(call) {
    await addressee(call);
  },
});
