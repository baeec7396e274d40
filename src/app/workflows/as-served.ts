import type { RunRecord } from "../../workflows/embedded/records.ts";
import type { App } from "../app.ts";
import { servedOptions } from "../service/attend.ts";
import { settingsOnDemand } from "../service/read-settings.ts";
import { Service } from "../service/service.ts";

/** What a server that was started in this folder would resume the run with. It takes up no other. */
export function asServed(app: App, run: RunRecord) {
  return servedOptions(new Service(app, settingsOnDemand(app), "library"), run);
}
