import { lstatSync, readdirSync } from "node:fs";
import { stampOf } from "../../base/stamps.ts";
import type { Answer, Requests } from "../protocol.ts";
import { readPart } from "./files.ts";

/** An answer stops after the item that takes it past this. */
const ANSWER_CHARACTERS = 4 * 1024 * 1024;
/** What each value counts for besides its text, so that an answer also keeps the limit on values. */
const VALUE_CHARACTERS = 32;
/** So that one folder's names always fit in a message. */
const NAMES_MAX = 100_000;

function orElse<T>(fallback: T, work: () => T): T {
  try {
    return work();
  } catch {
    return fallback;
  }
}

function asManyAsFit<T>(paths: string[], answer: (path: string) => T, lengthOf: (item: T) => number): T[] {
  const answers: T[] = [];
  let length = 0;
  for (const path of paths) {
    if (length > ANSWER_CHARACTERS) break;
    const item = answer(path);
    length += VALUE_CHARACTERS + lengthOf(item);
    answers.push(item);
  }
  return answers;
}

export function listFolders({ root, paths }: Requests["list"]): Answer<"list"> {
  const list = (path: string) => {
    // With the dot, this also fails for a folder that may be read but not entered.
    const names = readdirSync(`${root}/${path}.`, { withFileTypes: true })
      .filter((entry) => entry.isFile() || entry.isDirectory())
      .map((entry) => (entry.isFile() ? entry.name : `${entry.name}/`));
    return { names: names.slice(0, NAMES_MAX), isWhole: names.length <= NAMES_MAX };
  };
  return asManyAsFit(
    paths,
    (path) => orElse({ names: [], isWhole: false }, () => list(path)),
    ({ names }) => names.join().length + (names.length + 3) * VALUE_CHARACTERS,
  );
}

export function stampAll({ root, paths }: Requests["stamp"]): Answer<"stamp"> {
  const now = Date.now();
  return paths.map((path) => orElse("", () => stampOf(lstatSync(`${root}/${path}`), now)));
}

export function readAll({ root, paths, bytesMax }: Requests["readAll"]): Answer<"readAll"> {
  const read = (path: string) => {
    const { base64, size } = readPart({ path: `${root}/${path}`, position: 0, length: bytesMax });
    return size > bytesMax ? null : base64;
  };
  return asManyAsFit(
    paths,
    (path) => orElse(null, () => read(path)),
    (base64) => base64?.length ?? 0,
  );
}
