import type { ReactNode } from 'react';
import type { Rule } from '#api';
import { isFilledIn } from '../../forms/conditions';
import { Rows } from '../../forms/rows';
import { SelectorEditor } from '../../forms/selector-editor';
import { CheckField } from '../../kit/fields';

export const RULES_HINT = 'An unassigned agent joins if it meets every condition of any one rule.';

const BLANK: Rule = { match: { 'host.name': '' }, enabled: true };

export function RulesEditor(props: {
  value: Rule[];
  onChange: (rules: Rule[]) => void;
}): ReactNode {
  return (
    <Rows noun="rule" rows={props.value} onChange={props.onChange} blank={BLANK} isFramed>
      {({ match, enabled }, update) => (
        <>
          <SelectorEditor value={match} onChange={(next) => update({ match: next })} />
          <CheckField
            label="Enabled"
            value={enabled}
            onChange={(isOn) => update({ enabled: isOn })}
          />
        </>
      )}
    </Rows>
  );
}

export function areFilledIn(rules: Rule[]): boolean {
  return rules.every(({ match }) => isFilledIn(match));
}
