import { join } from "node:path";
import { LIMITS } from "../../base/limits.ts";
import type { Stay, Turn } from "../external/driver.ts";
import { hasContent } from "../external/has-content.ts";

export const STATE = "state";

/** Each line names its folder before anything that the conversation says. */
const FOLDER_FIELD = String.raw`^(?<start>.*?"cwd":)"(?:[^"\\]|\\.)*"`;

/** It runs in the sandbox, since the agent can put a link in place of any of these. */
const MOVE = `
projects=$1 here=$2 name=$3
shift 3
for old in "$projects"/*/chats/"$name"; do
  [ -f "$old" ] && [ ! -e "$here/$name" ] || continue
  mkdir -p "$here" && "$@" "$old" >"$old.moved" && mv "$old.moved" "$here/$name" && rm "$old"
done`;

/** Qwen resumes only the conversations of the folder that it starts in. */
export function recordsFolder({ home, workspace }: Stay): string {
  return join(home, STATE, "projects", workspace.cwd.replace(/[^a-zA-Z0-9]/g, "-"), "chats");
}

/** For a workspace that was at another path, as on another machine. If this fails, the conversation is retold. */
export async function bringRecordAlong(turn: Turn): Promise<void> {
  const { sandbox, home, workspace, thread } = turn;
  if (!thread || (await hasContent(sandbox, join(recordsFolder(turn), `${thread}.jsonl`)))) return;
  const replacement = `\${start}${JSON.stringify(workspace.cwd).replaceAll("$", () => "$$")}`;
  const rewrite = [sandbox.ripgrep, "--no-config", "--passthru", "--replace", replacement, FOLDER_FIELD];
  const places = [join(home, STATE, "projects"), recordsFolder(turn), `${thread}.jsonl`];
  await sandbox.request("run", {
    argv: ["/bin/sh", "-c", MOVE, "sh", ...places, ...rewrite],
    timeoutMs: LIMITS.agentQuerySeconds * 1000,
    outputBytesMax: 1024,
  });
}
