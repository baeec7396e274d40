import { once } from "node:events";
import { withApp } from "../../app/app.ts";
import { checkExposure, ensureFirstKey } from "../../app/first-key.ts";
import { openService } from "../../app/service/open-service.ts";
import { readSettings } from "../../app/service/read-settings.ts";
import type { Settings } from "../../app/service/settings.ts";
import { Server } from "../../server/server.ts";
import type { CommandContext } from "../context.ts";

type ServeFlags = Partial<Pick<Settings, "host" | "port">> & { json?: boolean };

export function serve(context: CommandContext, { json, ...flags }: ServeFlags): Promise<number> {
  const { terminal, signal } = context;
  return withApp(context.host, context.warn, async (app) => {
    const settings = readSettings(app, flags);
    checkExposure(app, settings);
    const server = new Server(await openService(app, settings, "server"));
    try {
      const url = await server.listen();
      // Only now, or a port that is in use would lose a key that was never shown.
      const key = (await server.parts.doorkeeper.holdFor(ensureFirstKey(app, settings)))?.reveal();
      if (json) terminal.out.json({ url, key });
      else terminal.out.line(`Paddock is serving at ${url}`);
      if (key && !json) terminal.out.line(`The admin key, which is not shown again: ${key}`);
      if (!signal.aborted) await once(signal, "abort");
    } finally {
      await server.close(AbortSignal.timeout(Math.ceil(settings.drain_seconds * 1000)));
    }
    return 0;
  });
}
