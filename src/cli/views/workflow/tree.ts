import { formatCount } from "../../../display/figures.ts";
import { hasFailed } from "../../../workflows/progress.ts";
import type { StepNode, StepTree } from "../../../workflows/step-tree.ts";
import { fit, padTo, widthOf } from "../../lines/fit.ts";
import { type Span, styled } from "../../terminal.ts";
import { factsOf, markOf } from "./step-line.ts";

export interface Canvas {
  columns: number;
  rows: number;
  nowMs: number;
  spinner?: string;
  /** By path: the time that a fan-out has left. */
  leftMs?: ReadonlyMap<string, number>;
  /** By session: what a step's agent is doing. */
  activities?: ReadonlyMap<string, string>;
}

interface Row {
  node: StepNode;
  indent: string;
  name: string;
  /** The lowest are kept where not all fit. */
  rank: number;
}

const NAME_COLUMNS_MAX = 32;
const BAR_COLUMNS_MAX = 20;
const BAR_COLUMNS_MIN = 5;
/** A narrower window has no room for each step's kind. */
const KIND_NEEDS_COLUMNS = 60;

/** At most the canvas's rows, each of at most its columns. */
export function treeLines({ steps, compensations }: StepTree, canvas: Canvas): Span[][] {
  const all = [...steps, ...compensations.steps].flatMap((node) => rowsOf(node));
  const listed = compensations.steps.filter(({ ended_at }) => ended_at).length;
  const unlisted = Math.max(0, compensations.done + compensations.failed - listed);
  const room = canvas.rows - (unlisted > 0 ? 1 : 0);
  const rows = all.length <= room ? all : mostTelling(all, Math.max(1, room - 1));
  const widest = rows.reduce((most, { indent, name }) => Math.max(most, indent.length + name.length), 0);
  const nameColumns = Math.min(
    widest,
    NAME_COLUMNS_MAX + Math.max(0, canvas.columns - 80),
    canvas.columns / 2,
  );
  const failed = compensations.failed > 0 ? `; ${formatCount(compensations.failed)} of all failed` : "";
  const notes = [
    ...(unlisted > 0 ? [`and ${formatCount(unlisted)} more compensations${failed}`] : []),
    ...(rows.length < all.length ? [`and ${formatCount(all.length - rows.length)} more steps`] : []),
  ];
  return [
    ...rows.map((row) => lineOf(row, Math.floor(nameColumns), canvas)),
    ...notes.map((note) => [styled("dim", fit(`… ${note}`, canvas.columns))]),
  ].slice(0, canvas.rows);
}

function rowsOf(node: StepNode, parent?: Row): Row[] {
  const row: Row = {
    node,
    indent: parent ? `${parent.indent}  ` : "",
    name: node.path.slice(parent?.node.path.length).replace(/^\//, ""),
    rank: Math.max(rankOf(node, parent), parent?.rank ?? 0),
  };
  const inner = (node.steps ?? []).filter(({ state }) => !(node.items && state === "cancelled"));
  return [row, ...inner.flatMap((each) => rowsOf(each, row))];
}

function rankOf(node: StepNode, parent: Row | undefined): number {
  const isItem = parent?.node.items !== undefined;
  if (hasFailed(node)) return isItem ? 2 : 1;
  if (node.ended_at || node.state === "pending") return 4;
  return isItem ? 3 : 0;
}

/** What is under way, then what failed, then the steps nearest to those. */
function mostTelling(rows: Row[], room: number): Row[] {
  const lowest = rows.reduce((least, { rank }) => Math.min(least, rank), 4);
  const next = rows.findIndex(({ rank, node }) => rank === lowest && (rank < 4 || node.state === "pending"));
  const focus = next === -1 ? rows.length : next;
  return rows
    .map((row, index) => ({ row, index }))
    .sort((a, b) => a.row.rank - b.row.rank || Math.abs(a.index - focus) - Math.abs(b.index - focus))
    .slice(0, room)
    .sort((a, b) => a.index - b.index)
    .map(({ row }) => row);
}

function lineOf({ node, indent: wanted, name }: Row, nameColumns: number, canvas: Canvas): Span[] {
  const indent = wanted.slice(0, Math.max(0, nameColumns - 3));
  const kind = canvas.columns < KIND_NEEDS_COLUMNS ? "" : ` ${node.kind.padEnd(8)}`;
  const activity = node.state === "running" && canvas.activities?.get(node.child ?? "");
  const facts = [
    ...factsOf(node, canvas.nowMs, canvas.leftMs?.get(node.path)),
    ...(activity ? [activity] : []),
  ];
  const room = canvas.columns - nameColumns - kind.length - 4;
  const bar = barOf(
    node,
    Math.min(BAR_COLUMNS_MAX, room - widthOf(facts[0] ?? "") - 1, Math.floor(room / 3)),
  );
  const text = room > 1 ? fit(facts.join(" · "), room - bar.length) : "";
  const label = padTo(name, nameColumns - indent.length);
  const isQuiet = node.state === "pending" || node.state === "skipped";
  const start = [indent, markOf(node, canvas.spinner), " "];
  const shown = (part: string) => (isQuiet ? styled("dim", part) : part);
  if (text === "")
    return [...start, shown(kind ? `${label} ` : label.trimEnd()), styled("dim", kind.trimEnd())];
  return [...start, shown(`${label} `), styled("dim", kind), " ", styled("cyan", bar), shown(text)];
}

function barOf({ items, state }: StepNode, columns: number): string {
  if (!items || state === "completed" || columns < BAR_COLUMNS_MIN) return "";
  const filled = Math.min(columns, Math.floor((columns * (items.done + items.failed)) / (items.total || 1)));
  return `${"█".repeat(filled)}${"░".repeat(columns - filled)} `;
}
