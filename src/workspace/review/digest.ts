import { sha256 } from "../../base/sha256.ts";
import type { Review } from "./review.ts";

/** It covers content by its hash, so also that of a binary file, which the diff only describes. */
export function digestOf({ files }: Review): string {
  return sha256(JSON.stringify(files.map(({ changes }) => changes)));
}
