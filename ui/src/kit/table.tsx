import { ChevronLeft, ChevronRight } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Paging } from '../api/reads';
import { number } from '../text';
import { IconButton } from './button';
import { Loaded } from './loaded';

export interface Column<Row> {
  name: string;
  cell: (row: Row) => ReactNode;
  /** `actions` and `select` show no name. On a phone, `minor` is left out. */
  kind?: 'number' | 'actions' | 'select' | 'minor' | 'wide';
  header?: ReactNode;
}

interface TableProps<Row> {
  label: string;
  columns: Column<Row>[];
  keyOf: (row: Row) => string | number;
  empty: ReactNode;
}

export function Table<Row>(props: TableProps<Row> & { rows: Row[] }): ReactNode {
  const { label, columns, keyOf, rows } = props;
  if (rows.length === 0) return props.empty;
  return (
    <div className="table-frame">
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map(({ name, kind, header }) => (
              <th key={name} scope="col" className={kind}>
                {header ??
                  (kind === 'actions' ? <span className="visually-hidden">{name}</span> : name)}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={keyOf(row)}>
              {columns.map(({ name, kind, cell }) => (
                <td key={name} className={kind} data-name={name}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

export function PagedTable<Row>(props: TableProps<Row> & { paging: Paging<Row> }): ReactNode {
  const { paging, ...table } = props;
  return (
    <Loaded read={paging.read}>
      {({ items }) => (
        <>
          <Table {...table} rows={items} />
          <Pager paging={paging} />
        </>
      )}
    </Loaded>
  );
}

export function Pager<Row>({ paging }: { paging: Paging<Row> }): ReactNode {
  const { read, offset, back, forward } = paging;
  if (!read.data || (offset === 0 && read.data.next === null)) return null;
  const { items, total, next } = read.data;
  return (
    <div className="pager">
      <span className="hint">
        {number(offset + 1)}–{number(offset + items.length)} of {number(total)}
      </span>
      <IconButton label="Previous page" icon={ChevronLeft} disabled={!offset} onClick={back} />
      <IconButton label="Next page" icon={ChevronRight} disabled={!next} onClick={forward} />
    </div>
  );
}
