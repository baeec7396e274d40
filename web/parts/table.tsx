import type { ReactNode } from "react";

interface Column<Row> {
  title: string;
  cell(row: Row): ReactNode;
  /** A `main` column takes the spare room. */
  kind?: "main" | "number";
}

export interface TableProps<Row> {
  label: string;
  rows: readonly Row[];
  keyOf(row: Row, index: number): string | number;
  columns: ReadonlyArray<Column<Row> | false>;
}

/** In a narrow window each row becomes a card, whose cells carry their titles. */
export function Table<Row>({ label, rows, keyOf, columns }: TableProps<Row>) {
  const shown = columns.filter((column) => column !== false);
  return (
    <table className="list" aria-label={label}>
      <thead>
        <tr>
          {shown.map(({ title, kind }) => (
            <th key={title} scope="col" className={kind}>
              {title}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row, index) => (
          <tr key={keyOf(row, index)}>
            {shown.map(({ title, kind, cell }) => (
              <td key={title} className={kind} data-title={title}>
                {cell(row)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export interface Growing {
  hasMore?: boolean;
  isGrowing?: boolean;
  grow?(): void;
}

export function More({ of }: { of: Growing }) {
  if (!of.hasMore) return null;
  return (
    <button type="button" className="more" onClick={of.grow}>
      {of.isGrowing ? "Loading…" : "Show more"}
    </button>
  );
}
