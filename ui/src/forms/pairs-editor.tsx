import type { ReactNode } from 'react';
import { TextField } from '../kit/fields';
import { refuseRepeat, Rows, useAsRows } from './rows';

type Pairs = Record<string, string>;

interface PairsEditorProps {
  noun: string;
  value: Pairs;
  onChange: (value: Pairs) => void;
  isSecret?: boolean;
}

export function PairsEditor(props: PairsEditorProps): ReactNode {
  const [rows, setRows] = useAsRows(
    props,
    (pairs) => Object.entries(pairs).map(([key, value]) => ({ key, value })),
    (pairs) => Object.fromEntries(pairs.map(({ key, value }) => [key, value])),
  );
  return (
    <Rows noun={props.noun} rows={rows} onChange={setRows} blank={{ key: '', value: '' }}>
      {(row, update, index) => (
        <>
          <TextField
            label="Key"
            placeholder="Key"
            value={row.key}
            onChange={(key) => update({ key })}
            ref={refuseRepeat(rows, index)}
            hidesLabel
            required
          />
          <TextField
            label="Value"
            placeholder="Value"
            type={props.isSecret ? 'password' : 'text'}
            value={row.value}
            onChange={(value) => update({ value })}
            hidesLabel
          />
        </>
      )}
    </Rows>
  );
}
