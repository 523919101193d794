import type { ReactNode } from "react";

interface Props {
  label: string;
  heads: string[];
  rows: [key: string, ...cells: ReactNode[]][];
  /** Shown in place of a table with no rows. */
  empty: ReactNode;
}

export function Table({ label, heads, rows, empty }: Props): ReactNode {
  if (rows.length === 0) return <p className="panel bare muted">{empty}</p>;
  return (
    <div className="panel table-frame" role="group" aria-label={label} tabIndex={0}>
      <table className="table">
        <thead>
          <tr>
            {heads.map((head) => (
              <th key={head}>{head}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(([key, ...cells]) => (
            <tr key={key}>
              {cells.map((cell, index) => (
                <td key={index}>{cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
