import { listSome } from "../../base/wording.ts";
import { formatDollars } from "../../display/figures.ts";
import { findProvider } from "../../models/provider.ts";
import { askServer } from "../../models/team/ask.ts";
import { teamStanding } from "../../models/team/wire.ts";
import type { App } from "../app.ts";
import { keyringOf } from "../turn/open-model.ts";
import type { Finding } from "./doctor.ts";

const MODELS_SHOWN_MAX = 12;

export async function examineTeamServer(
  app: Pick<App, "host" | "config" | "vault" | "redactor">,
  name: string,
): Promise<Finding> {
  const server = findProvider(name, app.config, app.host, keyringOf(app));
  const standing = await askServer(server, { path: "me" }, teamStanding);
  const { daily_cost_usd: cap, spent_today_usd, models } = standing;
  const spent = formatDollars(spent_today_usd) + (cap === null ? "" : ` of ${formatDollars(cap)}`);
  const who = `${server.baseUrl}, as ${standing.name} of project ${standing.project}, with ${spent} spent today`;
  if (models.length === 0) {
    return {
      status: "warning",
      detail: `${who}. It lists no model.`,
      remedy: "Ask its operator which to name.",
    };
  }
  const names = models.map((model) => `${name}/${model}`);
  return { status: "ok", detail: `${who}: ${listSome(names, MODELS_SHOWN_MAX)}` };
}
