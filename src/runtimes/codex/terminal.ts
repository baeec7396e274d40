import { join } from "node:path";
import { ancestorsOf, isWithin } from "../../base/paths.ts";
import { GuestError } from "../../sandbox/sandbox.ts";
import type { Launch, Stay } from "../external/driver.ts";
import { launchOf, toml, writeInstructions } from "./settings.ts";

/** Where the interface fetches its news from. No setting stops that, but past the proxy it leads nowhere. */
const NEWS_HOST = "raw.githubusercontent.com";

/** Codex's own terminal interface, on the session's latest conversation if it has one. */
export async function terminalLaunch(stay: Stay): Promise<Launch> {
  await writeInstructions(stay);
  const args = ["resume", "--last", "--all", "--no-daemon", "--ask-for-approval", "on-request"];
  const NO_PROXY = [stay.sandbox.env.NO_PROXY, NEWS_HOST].filter(Boolean).join(",");
  return launchOf(stay, [...args, ...(await trustArgs(stay))], { NO_PROXY });
}

/** Codex opens an untrusted folder with a notice that its settings stay off. With no settings, that is noise. */
async function trustArgs(stay: Stay): Promise<string[]> {
  const { path, cwd } = stay.workspace;
  const folders = [...ancestorsOf(cwd), cwd].filter((folder) => isWithin(path, folder));
  const missing = await Promise.all(folders.map((folder) => isMissing(stay, join(folder, ".codex"))));
  return missing.every(Boolean) ? ["-c", `projects={${toml(cwd)}={trust_level="trusted"}}`] : [];
}

function isMissing({ sandbox }: Stay, path: string): Promise<boolean> {
  return sandbox.request("read", { path, position: 0, length: 0 }).then(
    () => false,
    (error) => error instanceof GuestError && error.code === "ENOENT",
  );
}
