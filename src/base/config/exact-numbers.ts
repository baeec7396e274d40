// A number keeps about 16 digits, so a long id would silently become another.
import type { KeyPath, SourceDocument } from "./document.ts";
import { badFiles, problemLine } from "./problems.ts";

export const TOO_MANY_DIGITS = "has more digits than a number can keep. Put it in quotes";

export function isRounded(spelling: string, value: number): boolean {
  return !Number.isSafeInteger(value) && /^-?\d+$/.test(spelling) && String(value) !== spelling;
}

export function requireExactNumbers(value: unknown, document: SourceDocument, path: KeyPath = []): void {
  if (typeof value === "object" && value !== null) {
    for (const [key, inner] of Object.entries(value)) requireExactNumbers(inner, document, [...path, key]);
  } else if (typeof value === "number") {
    const spelling = document.spellingOfNumber(path) ?? "";
    if (!isRounded(spelling, value)) return;
    throw badFiles(
      [problemLine(document.placeOf(path), path, `is ${spelling}, which ${TOO_MANY_DIGITS}`)],
      1,
    );
  }
}
