import type { RunRecord } from "../../workflows/embedded/records.ts";
import type { App } from "../app.ts";
import { servedOptions } from "../service/attend.ts";
import { settingsOnDemand } from "../service/read-settings.ts";
import { Service } from "../service/service.ts";
import { toApiSession } from "../service/sessions.ts";

/** What a server that was started in this folder would resume the run with. It takes up no other. */
export function asServed(app: App, run: RunRecord) {
  const { tenant, setup, project } = toApiSession(run);
  // A server may have had the folder from `--workspace`, of which nothing is known here.
  const workspaces =
    setup.workspace === null ? {} : { [setup.workspace]: { path: project, projects: [tenant] } };
  const settings = Object.create(settingsOnDemand(app), { workspaces: { value: workspaces } });
  return servedOptions(new Service(app, settings, "library"), run);
}
