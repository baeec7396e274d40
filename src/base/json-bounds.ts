export interface JsonBounds {
  depthMax: number;
  valuesMax: number;
}

/** Checked before parsing, since a few megabytes of brackets would take a gigabyte once parsed. */
export function excessIn(text: string, { depthMax, valuesMax }: JsonBounds): string | undefined {
  const marks = /["[\]{},]/g;
  let [depth, values] = [0, 0];
  while (marks.test(text)) {
    const mark = text[marks.lastIndex - 1];
    if (mark === '"') marks.lastIndex = endOfString(text, marks.lastIndex);
    else if (mark === "]" || mark === "}") depth--;
    else if (++values > valuesMax) return `it has over ${valuesMax} values`;
    else if (mark !== "," && ++depth > depthMax) return `it is nested over ${depthMax} deep`;
  }
  return undefined;
}

function endOfString(text: string, start: number): number {
  for (let quote = text.indexOf('"', start); quote !== -1; quote = text.indexOf('"', quote + 1)) {
    let backslashes = 0;
    while (text[quote - backslashes - 1] === "\\") backslashes++;
    if (backslashes % 2 === 0) return quote + 1;
  }
  return text.length;
}
