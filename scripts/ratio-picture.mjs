// Draws docs/performance.svg from the table in docs/performance.md, so that each figure is written once.
import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

const PAGE = new URL("../docs/performance.md", import.meta.url);
const PICTURE = new URL("../docs/performance.svg", import.meta.url);

const WIDTH = 860;
const PLOT = { left: 400, right: 810, top: 56 };
const ROW_HEIGHT = 26;
/** The axis is logarithmic, so that half and double are bars of one length. */
const TICKS = [0.125, 0.25, 0.5, 1, 2, 4, 8, 16];
const COLOURS = { met: "#1b6ca8", missed: "#c2410c", ink: "#1f2328", grid: "#d0d7de" };

/** The rows whose target is a ratio. */
function ratioRows(page) {
  return page.split("\n").flatMap((line) => {
    const [, name, , , ratio, target = ""] = line.split("|").map((cell) => cell.trim());
    const [, most, missed] = /^≤ ([\d.]+)(, \*\*missed\*\*)?$/.exec(target) ?? [];
    if (most === undefined) return [];
    return [{ name: name.replaceAll("`", ""), ratio, target: Number(most), isMissed: missed !== undefined }];
  });
}

function xOf(ratio) {
  const share = Math.log(ratio / TICKS[0]) / Math.log(TICKS.at(-1) / TICKS[0]);
  return Math.round(PLOT.left + share * (PLOT.right - PLOT.left));
}

function text(x, y, anchor, words) {
  const escaped = words.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  return `<text x="${x}" y="${y}" text-anchor="${anchor}" fill="${COLOURS.ink}">${escaped}</text>`;
}

function box(x, y, width, height, colour) {
  return `<rect x="${x}" y="${y}" width="${width}" height="${height}" fill="${colour}"/>`;
}

function drawTick(tick, bottom) {
  const colour = tick === 1 ? COLOURS.ink : COLOURS.grid;
  return [
    box(xOf(tick), PLOT.top, 1, bottom - PLOT.top, colour),
    text(xOf(tick), PLOT.top - 8, "middle", `${tick}×`),
  ];
}

function drawRow({ name, ratio, target, isMissed }, index) {
  const y = PLOT.top + index * ROW_HEIGHT;
  const [start, end] = [xOf(1), xOf(Number(ratio))].sort((a, b) => a - b);
  return [
    text(PLOT.left - 16, y + 18, "end", isMissed ? `${name} (missed)` : name),
    box(start, y + 7, end - start, 13, isMissed ? COLOURS.missed : COLOURS.met),
    box(xOf(target) - 1, y + 3, 3, 21, COLOURS.ink),
    text(WIDTH - 8, y + 18, "end", ratio),
  ];
}

export function drawRatios() {
  const rows = ratioRows(readFileSync(PAGE, "utf8"));
  const bottom = PLOT.top + rows.length * ROW_HEIGHT;
  const size = `viewBox="0 0 ${WIDTH} ${bottom + 12}"`;
  const title = "Paddock's time over its peer's. Left is faster, and a black mark is the target.";
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="sans-serif" font-size="13">`,
    `<title>${title}</title>`,
    box(0, 0, WIDTH, bottom + 12, "#ffffff"),
    text(WIDTH / 2, 22, "middle", title),
    ...TICKS.flatMap((tick) => drawTick(tick, bottom)),
    ...rows.flatMap(drawRow),
    "</svg>\n",
  ].join("\n");
}

if (process.argv[1] === fileURLToPath(import.meta.url)) writeFileSync(PICTURE, drawRatios());
