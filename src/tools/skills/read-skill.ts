import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { badFile } from "../../base/config/source-text.ts";
import { decodeText, detectEncoding, looksBinary } from "../../base/encodings.ts";
import { formatBytes, LIMITS } from "../../base/limits.ts";
import { READ_WITHOUT_LINKS, withoutLinks } from "../../workspace/no-follow.ts";
import { entriesOf, labelled, type Place } from "./shelf.ts";
import { parseSkill, requireShort, SKILL_FILE, type Skill, type SkillFile } from "./skill.ts";

/** What is left of `allSkillsBytes`. A skill that is refused has still been read, and so counts. */
export interface Allowance {
  bytes: number;
}

/** The one way in for a skill, and so where its limits hold. `leftOut` says which of its files were passed over. */
export function readSkill(
  place: Place,
  name: string,
  allowance: Allowance = { bytes: LIMITS.allSkillsBytes },
): { skill: Skill; leftOut: string[] } {
  const { paths, leftOut } = listFiles(place);
  let bytes = 0;
  const files = paths.map((path) => {
    if (allowance.bytes <= 0) {
      throw badFile(
        place.label,
        `the skills before it reach the limit of ${formatBytes(LIMITS.allSkillsBytes)}.`,
      );
    }
    const file = readFile(place, path);
    allowance.bytes -= file.bytes.length;
    bytes += file.bytes.length;
    if (bytes > LIMITS.skillBytes) {
      throw badFile(place.label, `its files are over the limit of ${formatBytes(LIMITS.skillBytes)}.`);
    }
    if (detectEncoding(file.bytes) !== "utf-8" || !looksBinary(file.bytes)) {
      requireShort(`${place.label}/${path}`, "it", decodeText(file.bytes), LIMITS.skillFileCharacters);
    }
    return file;
  });
  return { skill: parseSkill(place.label, name, files), leftOut };
}

function listFiles(place: Place): { paths: string[]; leftOut: string[] } {
  const { root, label } = place;
  const paths: string[] = [];
  const leftOut: string[] = [];
  const prefixes = [""];
  let seen = 0;
  for (const prefix of prefixes) {
    const folder = `${place.path}/${prefix}.`;
    for (const entry of labelled(`${label}/${prefix}`, () => entriesOf(root, folder))) {
      // Such as .git and .venv, and those in which another agent would look for plugins.
      if (entry.isDirectory() && entry.name.startsWith(".")) continue;
      if (++seen > LIMITS.skillFiles) {
        throw badFile(label, `its files and folders are over the limit of ${LIMITS.skillFiles}.`);
      }
      const path = prefix + entry.name;
      const reason = reasonToLeaveOut(place, path, entry);
      if (reason && path === SKILL_FILE) throw badFile(`${label}/${path}`, `${reason}.`);
      if (reason) leftOut.push(`${path} (${reason})`);
      else {
        requireShort(`${label}/${path}`, "its path", path, LIMITS.skillPathCharacters);
        if (entry.isDirectory()) prefixes.push(`${path}/`);
        else paths.push(path);
      }
    }
    if (!paths.includes(SKILL_FILE)) throw badFile(`${label}/${SKILL_FILE}`, "no such file.");
  }
  return { paths, leftOut };
}

function reasonToLeaveOut(place: Place, path: string, entry: ReturnType<typeof entriesOf>[number]) {
  if (entry.isDirectory()) return undefined;
  if (entry.isSymbolicLink()) return "a link";
  if (!entry.isFile()) return "not a regular file";
  if (place.isDenied(path)) return "denied by the policy";
  // Another agent would load it, unchecked, as a skill of its own.
  return path.toLowerCase().endsWith("/skill.md") ? "a skill inside a skill" : undefined;
}

function readFile({ root, path: folder, label }: Place, path: string): SkillFile {
  const file = `${label}/${path}`;
  const descriptor = labelled(file, () =>
    withoutLinks(root, `${folder}/${path}`, (safePath) => openSync(safePath, READ_WITHOUT_LINKS)),
  );
  try {
    const stats = fstatSync(descriptor);
    if (!stats.isFile()) throw badFile(file, "not a regular file.");
    if (stats.size > LIMITS.skillFileBytes) {
      const limits = `${LIMITS.skillFileCharacters} characters, or ${formatBytes(LIMITS.skillFileBytes)} if it is binary`;
      throw badFile(file, `it has ${formatBytes(stats.size)}, and the limit is ${limits}.`);
    }
    const buffer = Buffer.alloc(stats.size);
    const bytes = buffer.subarray(0, readSync(descriptor, buffer));
    return { path, bytes, isExecutable: (stats.mode & 0o100) !== 0 };
  } finally {
    closeSync(descriptor);
  }
}
