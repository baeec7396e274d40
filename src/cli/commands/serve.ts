import { once } from "node:events";
import { withApp } from "../../app/app.ts";
import { checkExposure, ensureFirstKey } from "../../app/first-key.ts";
import { readSettings } from "../../app/service/read-settings.ts";
import type { Settings } from "../../app/service/settings.ts";
import { withListedFolders } from "../../app/workspaces/listed.ts";
import { observedServer } from "../../server/telemetry/observed-server.ts";
import { Log } from "../../telemetry/log.ts";
import type { CommandContext } from "../context.ts";
import { logStream } from "../log-stream.ts";

type ServeFlags = Partial<Pick<Settings, "host" | "port">> & { json?: boolean; workspace?: string[] };

const LAST_OUTPUT_MS = 1000;

export function serve(
  context: CommandContext,
  { json, workspace = [], ...flags }: ServeFlags,
): Promise<number> {
  const { terminal, signal } = context;
  return withApp(context.host, context.warn, async (opened) => {
    const settings = withListedFolders(opened.host, readSettings(opened, flags), workspace);
    const log = new Log(opened.redactor, settings.log_level, logStream());
    const app = { ...opened, warn: (message: string) => log.write("warn", message) };
    checkExposure(app, settings);
    const server = await observedServer(app, settings, log);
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
      // Neither a reader of the log nor a collector may keep the process.
      setTimeout(() => process.exit(), LAST_OUTPUT_MS).unref();
    }
    return 0;
  });
}
