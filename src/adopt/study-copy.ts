import { existsSync, lstatSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { readBounded } from "../base/config/source-text.ts";
import { decodeText } from "../base/encodings.ts";
import { ifReachable } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import { beneath } from "../base/paths.ts";
import type { Redactor } from "../base/redactor.ts";
import { isInPackage } from "../policy/file-rules.ts";
import { readDockerignore } from "../templates/dockerignore.ts";
import { readText } from "../templates/files.ts";
import { hasSecretName } from "../templates/template.ts";
import { requireRoom } from "../workspace/size.ts";
import type { Survey } from "../workspace/survey.ts";
import { isReadable } from "../workspace/walk.ts";
import { holdsSecret } from "./secrets.ts";

export interface Withheld {
  path: string;
  reason: "name" | "content" | "unchecked";
}

/** Paths are relative to the folder that was copied. */
export interface StudyCopy {
  shown: string[];
  withheld: Withheld[];
}

/** Copies a folder of a project, with only the files that were read and found to hold no secret. */
export function copyForStudy(survey: Survey, folder: string, target: string, redactor: Redactor): StudyCopy {
  const inFolder = (path: string) => beneath(folder, join(survey.project.root, path)) ?? [];
  const isIgnored = dockerignoreOf(folder);
  const isWanted = (path: string) =>
    !isInPackage(path) &&
    !isIgnored(path) &&
    !path.split("/").some((name) => [".git", ".paddock"].includes(name));
  const denied = survey.scan.denied.flatMap(({ path }) => inFolder(path)).filter(isWanted);
  const copy: StudyCopy = { shown: [], withheld: denied.map((path) => ({ path, reason: "name" })) };
  let bytes = 0;
  for (const path of survey.scan.files.flatMap(inFolder).filter(isWanted).sort()) {
    const checked = check(folder, path, redactor);
    if (typeof checked === "string") {
      copy.withheld.push({ path, reason: checked });
      continue;
    }
    bytes += checked.content.length;
    copy.shown.push(path);
    requireRoom({ bytes, entries: copy.shown.length });
    mkdirSync(dirname(join(target, path)), { recursive: true });
    writeFileSync(join(target, path), checked.content, { mode: checked.mode });
  }
  return copy;
}

/** The bytes that were judged are the ones to copy. */
function check(folder: string, path: string, redactor: Redactor) {
  // Even one that the policy reveals to other runs.
  if (hasSecretName(path)) return "name";
  const file = join(folder, path);
  // One whose name is not UTF-8 is not found by it.
  const stats = ifReachable(() => lstatSync(file));
  if (!stats?.isFile() || stats.size > LIMITS.adoptFileBytes) return "unchecked";
  if (!isReadable(file)) return "unchecked";
  const content = readBounded(file, LIMITS.adoptFileBytes);
  const text = decodeText(content);
  // An archive or a database could hold anything.
  if (text.includes("\0")) return "unchecked";
  return holdsSecret(path, text, redactor)
    ? "content"
    : { content, mode: stats.mode & 0o100 ? 0o755 : 0o644 };
}

function dockerignoreOf(folder: string): (path: string) => boolean {
  const file = join(folder, ".dockerignore");
  if (!existsSync(file)) return () => false;
  return readDockerignore(file, readText(file));
}
