import { Plus, Trash2, X } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Button, IconButton } from '../kit/button';
import { isSame } from '../text';

interface RowsProps<Row> {
  /** What one row is, such as `wave`. */
  noun: string;
  rows: Row[];
  onChange: (rows: Row[]) => void;
  blank: Row;
  /** Each row has a frame and a number. */
  isFramed?: boolean;
  children: (row: Row, update: (fields: Partial<Row>) => void, index: number) => ReactNode;
}

/** A list in a form, to which rows are added and from which they are removed. */
export function Rows<Row extends object>(props: RowsProps<Row>): ReactNode {
  const { noun, rows, onChange, blank, isFramed, children } = props;
  return (
    <div className="rows">
      {rows.map((row, index) => (
        <div
          key={index}
          className={isFramed ? 'form-row framed' : 'form-row'}
          role="group"
          aria-label={`${noun} ${index + 1}`}
        >
          {isFramed && <span className="row-number">{index + 1}</span>}
          <div className="row-fields">
            {children(row, (fields) => onChange(rows.with(index, { ...row, ...fields })), index)}
          </div>
          <IconButton
            label={`Remove ${noun} ${index + 1}`}
            icon={isFramed ? Trash2 : X}
            onClick={() => onChange(rows.toSpliced(index, 1))}
          />
        </div>
      ))}
      <Button tone="quiet" icon={Plus} onClick={() => onChange([...rows, blank])}>
        Add {noun}
      </Button>
    </div>
  );
}

/** Edits a value as rows, which can pass through states that the value has no form for. */
export function useAsRows<Value, Row>(
  { value, onChange }: { value: Value; onChange: (value: Value) => void },
  rowsOf: (value: Value) => Row[],
  valueOf: (rows: Row[]) => Value,
): [Row[], (rows: Row[]) => void] {
  const [edit, setEdit] = useState(() => ({ value, rows: rowsOf(value) }));
  const rows = isSame(edit.value, value) ? edit.rows : rowsOf(value);
  function change(next: Row[]): void {
    setEdit({ value: valueOf(next), rows: next });
    onChange(valueOf(next));
  }
  return [rows, change];
}

/** For the input of a key: the form is not sent while a later row would overwrite an earlier one. */
export function refuseRepeat(
  rows: { key: string }[],
  index: number,
): (input: HTMLInputElement | null) => void {
  const isRepeat = rows.findIndex(({ key }) => key === rows[index]?.key) < index;
  return (input) => input?.setCustomValidity(isRepeat ? 'An earlier row has this key.' : '');
}
