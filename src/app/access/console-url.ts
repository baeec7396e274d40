import type { Settings } from "../service/settings.ts";

export const CONSOLE_PATH = "/console/";

/** No browser can open the address that stands for every interface. */
const REACHED_AT: Record<string, string> = { "0.0.0.0": "127.0.0.1", "[::]": "[::1]" };

export function consoleUrl(serverUrl: string, view = ""): string {
  const url = new URL(CONSOLE_PATH + view, serverUrl);
  url.hostname = REACHED_AT[url.hostname] ?? url.hostname;
  return url.href;
}

export function urlAt({ host, port }: Pick<Settings, "host" | "port">): string {
  return `http://${host.includes(":") ? `[${host}]` : host}:${port}`;
}
