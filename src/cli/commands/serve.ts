import { once } from "node:events";
import { consoleUrl } from "../../app/access/console-url.ts";
import { checkExposure, ensureFirstKey, firstAdminKey } from "../../app/access/first-key.ts";
import { createLink } from "../../app/access/sign-in.ts";
import { type App, withApp } from "../../app/app.ts";
import { readSettings } from "../../app/service/read-settings.ts";
import type { Settings } from "../../app/service/settings.ts";
import { withListedFolders } from "../../app/workspaces/listed.ts";
import { errorText } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { shellWord } from "../../base/wording.ts";
import { observedServer } from "../../server/telemetry/observed-server.ts";
import type { CommandContext } from "../context.ts";
import { drainDeadline, exitSoon, logging } from "../daemon.ts";
import type { Output } from "../terminal.ts";

type ServeFlags = Partial<Pick<Settings, "host" | "port">> & {
  json?: boolean;
  link?: boolean;
  workspace?: string[];
};

export function serve(
  context: CommandContext,
  { json, link: wantsLink, workspace = [], ...flags }: ServeFlags,
): Promise<number> {
  const { terminal, signal } = context;
  return withApp(context.host, context.warn, async (opened) => {
    const settings = withListedFolders(opened.host, readSettings(opened, flags), workspace);
    const { app, log } = logging(opened, settings);
    checkExposure(app, settings);
    const server = await observedServer(app, settings, log);
    try {
      const url = await server.listen();
      // Only now, or a port that is in use would lose a key that was never shown.
      const key = (await server.parts.doorkeeper.holdFor(ensureFirstKey(app, settings)))?.reveal();
      const publicUrl = settings.public_url ?? url;
      // A link in a service's log would let its readers in at each restart. Beside the key it gives away no more.
      const showsLink = wantsLink ?? (terminal.out.isTerminal || key !== undefined);
      const link = showsLink ? await adminLink(app, publicUrl) : undefined;
      if (json) terminal.out.json({ url, key, link });
      else greet(terminal.out, { url, publicUrl, key, link });
      if (!signal.aborted) await once(signal, "abort");
    } finally {
      await server.close(drainDeadline(settings));
      exitSoon();
    }
    return 0;
  });
}

/** The server is of use without one. */
async function adminLink(app: App, publicUrl: string): Promise<string | undefined> {
  try {
    const key = await firstAdminKey(app);
    return key && (await createLink(app, key, publicUrl)).link;
  } catch (error) {
    app.warn(`No link to the console was made. ${errorText(error)}`);
    return undefined;
  }
}

interface Greeting {
  url: string;
  publicUrl: string;
  key: string | undefined;
  link: string | undefined;
}

function greet(out: Output, { url, publicUrl, key, link }: Greeting): void {
  out.line(`Paddock is serving at ${url}`);
  if (key) out.line(`The admin key, which is not shown again: ${key}`);
  if (link) out.line(`Sign in to the console, once, within ${LIMITS.linkSeconds / 60} minutes: ${link}`);
  else {
    // `keys link` cannot know a port that came from a flag.
    const { origin } = new URL(consoleUrl(publicUrl));
    out.line(`For a link that signs in to the console: paddock keys link --url ${shellWord(origin)}`);
  }
}
