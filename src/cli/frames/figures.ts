// A frame's tables and charts as text. No value is cut off: what does not fit is laid out another way.

import type { NodeOf } from "../../frames/schema.ts";
import { padTo, widthOf } from "../lines/fit.ts";
import { type Line, named, spanText, styled } from "../terminal.ts";

const GAP = "  ";
const LEVELS = "▁▂▃▄▅▆▇█";
const BAR_COLUMNS_MAX = 40;
const COLOURS = ["blue", "green", "magenta", "cyan"] as const;

const shown = (text: string) => spanText(named(text));
const widest = (texts: readonly string[]) => Math.max(0, ...texts.map(widthOf));
const padded = (text: string, columns: number) => text + " ".repeat(columns - widthOf(text));

export function tableLines(table: NodeOf<"table">, columns: number): Line[] {
  const heads = table.columns.map(shown);
  const rows = table.rows.map((row) => row.map(shown));
  const widths = heads.map((head, index) => widest([head, ...rows.map((row) => row[index] ?? "")]));
  const aligned = (cells: readonly string[]) =>
    cells.map((cell, index) => padded(cell, widths[index] ?? 0)).join(GAP);
  if (rows.length === 0 || widthOf(aligned(heads)) <= columns) {
    return [[styled("bold", aligned(heads).trimEnd())], ...rows.map((row) => [aligned(row).trimEnd()])];
  }
  return rows.flatMap((row, number): Line[] => [
    ...(number > 0 ? [[]] : []),
    ...row.map((cell, index) => [styled("bold", `${heads[index]}: `), cell]),
  ]);
}

export function chartLines(chart: NodeOf<"chart">, columns: number): Line[] {
  const title = chart.title ? [[named(chart.title, "bold")]] : [];
  return [...title, ...(chart.kind === "bar" ? barLines(chart, columns) : sparkLines(chart))];
}

function colourOf(index: number) {
  return COLOURS[index % COLOURS.length] ?? "blue";
}

function barLines({ labels, series }: NodeOf<"chart">, columns: number): Line[] {
  const bars = labels.flatMap((label, point) =>
    series.map(({ name, values }, index) => ({
      label: shown(series.length > 1 ? `${label} · ${name}` : label),
      value: values[point] ?? 0,
      colour: colourOf(index),
    })),
  );
  const labelColumns = Math.max(1, Math.min(widest(bars.map(({ label }) => label)), Math.floor(columns / 2)));
  const left = columns - labelColumns - widest(bars.map(({ value }) => String(value))) - 2;
  const room = Math.max(0, Math.min(BAR_COLUMNS_MAX, left));
  const longest = Math.max(...bars.map(({ value }) => Math.abs(value))) || 1;
  return bars.map(({ label, value, colour }) => {
    const bar = (value < 0 ? "░" : "█").repeat(Math.round((Math.abs(value) / longest) * room));
    return [`${padTo(label, labelColumns)} `, styled(colour, bar), ` ${value}`];
  });
}

function sparkLines({ labels, series }: NodeOf<"chart">): Line[] {
  const all = series.flatMap(({ values }) => values);
  // Halved, so that the span of any two numbers is a number.
  const [low, high] = [Math.min(...all) / 2, Math.max(...all) / 2];
  const levelOf = (value: number) =>
    LEVELS.charAt(Math.round(((value / 2 - low) / (high - low || 1)) * (LEVELS.length - 1)));
  const lines = series.map(({ name, values }, index) => [
    named(`${name} `),
    styled(colourOf(index), values.map(levelOf).join("")),
    styled("dim", ` low ${Math.min(...values)}, high ${Math.max(...values)}, last ${values.at(-1)}`),
  ]);
  return [...lines, [named(`from ${labels[0]} to ${labels.at(-1)}`, "dim")]];
}
