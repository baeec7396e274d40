import { readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { configStem } from "../base/config/optional-file.ts";
import type { GivenTrust, Host } from "../base/host.ts";
import { fingerprint } from "../base/ids.ts";
import { resolveLinks } from "../base/paths.ts";
import { sha256 } from "../base/sha256.ts";
import { privateFolder, writeStateFile } from "../base/state-files.ts";
import type { Layer } from "./policy.ts";

export interface TrustPlace {
  readonly home: string;
  projectRoot: string;
  given: GivenTrust | undefined;
}

export function trustPlace({ home, trust }: Pick<Host, "home" | "trust">, projectRoot: string): TrustPlace {
  return { home, projectRoot, given: trust?.projectRoot === projectRoot ? trust : undefined };
}

/** A file, or a whole folder of code, as a person accepted it. */
export interface Pin {
  file: string;
  /** Where its links led. */
  target: string;
  sha256: string;
}

export type Standing = Pick<Layer, "standing" | "distrust" | "pinned">;

/** A pin holds only for the kind of file that it was reviewed as. */
export type PinnedFolder = "agents" | "workflows";

function pinsFile({ home, projectRoot }: TrustPlace): string {
  return join(home, "trust", `${fingerprint(projectRoot)}.json`);
}

/** Pins name their files in full, so they hold for no copy of the project. Damaged ones grant nothing. */
export function readPins(place: TrustPlace): Pin[] {
  if (place.given) return [...place.given.pins];
  try {
    const pins: Pin[] = JSON.parse(readFileSync(pinsFile(place), "utf8"));
    return pins.filter(({ file }) => typeof file === "string");
  } catch {
    return [];
  }
}

export function writePins(place: TrustPlace, pins: readonly Pin[]): void {
  privateFolder(dirname(pinsFile(place)));
  writeStateFile(pinsFile(place), JSON.stringify(pins));
}

/** Changes the pin of one file or folder, and keeps the rest. */
export function replacePin(place: TrustPlace, file: string, pin: Pin | undefined): void {
  const others = readPins(place).filter((each) => each.file !== file);
  writePins(place, pin ? [...others, pin] : others);
}

export function removePins(place: TrustPlace): void {
  rmSync(pinsFile(place), { force: true });
}

/** Whether a file with this stem was trusted, whatever it holds now. */
export function isPinned(place: TrustPlace, stem: string): boolean {
  return readPins(place).some(({ file }) => configStem(file) === stem);
}

export function pinOf(file: string, bytes: Buffer): Pin {
  return { file, target: resolveLinks(file), sha256: sha256(bytes) };
}

/** The standing of a file in the project. `bytes` must be those that were parsed. */
export function standingOf(place: TrustPlace, file: string, bytes: Buffer, folder?: PinnedFolder): Standing {
  const own = join(place.projectRoot, ".paddock");
  const isPinnable =
    configStem(file) === join(own, "policy") || (folder && dirname(file) === join(own, folder));
  if (!isPinnable) return { standing: false, distrust: "unpinnable" };
  const pins = readPins(place);
  const pin = pins.find((each) => each.file === file);
  if (!pin) return { standing: false, distrust: pins.length > 0 ? "added" : "untrusted" };
  const now = pinOf(file, bytes);
  const isSame = now.sha256 === pin.sha256 && now.target === pin.target;
  return isSame ? { standing: true, pinned: true } : { standing: false, distrust: "changed" };
}
