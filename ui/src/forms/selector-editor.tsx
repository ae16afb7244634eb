import { useId, type ReactNode } from 'react';
import type { Selector } from '#api';
import { optionsOf, SelectField, TextField } from '../kit/fields';
import { conditionsOf, OPERATORS, selectorOf, takesText, type Condition } from './conditions';
import { refuseRepeat, Rows, useAsRows } from './rows';

const COMMON_KEYS = [
  'host.name',
  'name',
  'type',
  'kind',
  'labels.env',
  'service.name',
  'service.version',
  'cloud.region',
  'os.type',
  'host.arch',
];

const BLANK: Condition = { key: '', operator: 'is', text: '' };

interface SelectorEditorProps {
  value: Selector;
  onChange: (selector: Selector) => void;
}

export function SelectorEditor(props: SelectorEditorProps): ReactNode {
  const [rows, setRows] = useAsRows(props, conditionsOf, selectorOf);
  const keyList = useId();
  return (
    <div className="whole-row">
      <Rows noun="condition" rows={rows} onChange={setRows} blank={BLANK}>
        {(row, update, index) => (
          <>
            <TextField
              label="Attribute"
              placeholder="host.name"
              list={keyList}
              value={row.key}
              onChange={(key) => update({ key })}
              ref={refuseRepeat(rows, index)}
              hidesLabel
              required
            />
            <SelectField
              label="Operator"
              options={optionsOf(OPERATORS)}
              value={row.operator}
              onChange={(operator) => update({ operator })}
              hidesLabel
            />
            {takesText(row) && (
              <TextField
                label="Value"
                placeholder={row.operator.endsWith('regex') ? '^web-\\d+$' : 'web-*|api-*'}
                value={row.text}
                onChange={(text) => update({ text })}
                hidesLabel
                required
              />
            )}
          </>
        )}
      </Rows>
      <datalist id={keyList}>
        {COMMON_KEYS.map((key) => (
          <option key={key} value={key} />
        ))}
      </datalist>
    </div>
  );
}

/** For a `match` that may be left out, which then takes every agent. */
export function OptionalSelector(props: {
  value: Selector | undefined;
  onChange: (selector: Selector | undefined) => void;
}): ReactNode {
  return (
    <SelectorEditor
      value={props.value ?? {}}
      onChange={(next) => props.onChange(Object.keys(next).length > 0 ? next : undefined)}
    />
  );
}
