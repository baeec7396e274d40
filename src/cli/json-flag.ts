import { parseData, parseJson } from "../base/config/data.ts";
import { isConfigPath } from "../base/config/optional-file.ts";
import { badFile, readBounded } from "../base/config/source-text.ts";
import { PaddockError } from "../base/errors.ts";
import { userPath } from "../base/host.ts";
import type { Json } from "../base/json.ts";
import { formatBytes, LIMITS } from "../base/limits.ts";
import { shellWord } from "../base/wording.ts";
import type { CommandContext } from "./context.ts";
import { readStdin } from "./stdin.ts";

/** The value of a flag that takes JSON, `@FILE`, or `-` for stdin. A file or stdin may also be YAML. */
export async function readJsonFlag(
  { host, signal }: CommandContext,
  flag: string,
  given: string,
): Promise<Json> {
  const bytesMax = LIMITS.runInputBytes;
  if (given === "-") {
    const tooLarge = () => badFile("stdin", `larger than ${formatBytes(bytesMax)}.`, "Send less.");
    return parseData("stdin", await readStdin(signal, bytesMax, tooLarge));
  }
  if (given.startsWith("@")) {
    const file = userPath(host, given.slice(1));
    return parseData(file, readBounded(file, bytesMax));
  }
  if (/^[\w./~-]+$/.test(given) && isConfigPath(given)) {
    throw new PaddockError(
      "usage",
      `${flag} is not JSON.`,
      `To read that file, write ${shellWord(`@${given}`)}.`,
    );
  }
  return parseJson(flag, given);
}
