import type { ReactNode } from 'react';
import type { FlagSpec, PreviewedFlagView, VariantSpec } from '#api';
import { Rows } from '../../forms/rows';
import { OptionalSelector } from '../../forms/selector-editor';
import { Bar, Legend } from '../../kit/bar';
import { Chips } from '../../kit/card';
import { CheckField, Fieldset, TextField } from '../../kit/fields';
import { Warnings } from '../../kit/notice';
import { AgentSample } from '../../parts/links';
import { VersionField } from '../../parts/pickers';
import { counted, number } from '../../text';

interface FlagFieldsProps {
  fleet: string;
  value: FlagSpec;
  onChange: (changes: Partial<FlagSpec>) => void;
}

export function FlagFields({ fleet, value, onChange }: FlagFieldsProps): ReactNode {
  return (
    <>
      <Fieldset legend="Variants" hint="An agent gets the first variant that selects it.">
        <Rows<VariantSpec>
          noun="variant"
          rows={value.variants}
          onChange={(variants) => onChange({ variants })}
          blank={{ name: '', version: '' }}
          isFramed
        >
          {(variant, update) => (
            <>
              <TextField
                label="Variant"
                value={variant.name}
                onChange={(name) => update({ name })}
              />
              <VersionField
                label="Version"
                fleet={fleet}
                value={variant.version}
                onChange={(version) => update({ version })}
              />
              <TextField
                label="Share in %"
                type="number"
                step="any"
                placeholder="100"
                value={String(variant.weight ?? '')}
                onChange={(text) => update({ weight: text === '' ? undefined : Number(text) })}
              />
              <OptionalSelector value={variant.match} onChange={(match) => update({ match })} />
            </>
          )}
        </Rows>
      </Fieldset>
      <TextField
        label="Priority"
        hint="Among flags, the lowest goes first."
        type="number"
        placeholder="0"
        value={String(value.priority || '')}
        onChange={(text) => onChange({ priority: Number(text) })}
      />
      <CheckField
        label="Also reach agents whose build is unknown"
        value={value.allowUnknown}
        onChange={(allowUnknown) => onChange({ allowUnknown })}
      />
      <CheckField
        label="Enabled"
        value={value.enabled}
        onChange={(enabled) => onChange({ enabled })}
      />
    </>
  );
}

export function FlagReach({ preview, warnings }: PreviewedFlagView): ReactNode {
  return (
    <>
      {preview.map(({ name, selected, missingComponents, agents, ...counts }) => (
        <div key={name} className="stack tight">
          <p>
            <strong>{name}</strong> reaches {number(counts.reached)} of the{' '}
            {counted(selected, 'agent')} that it selects.
          </p>
          <Bar counts={counts} />
          <Legend counts={counts} />
          <Chips items={missingComponents.map((component) => `no ${component}`)} />
          <AgentSample agents={agents} total={counts.reached} />
        </div>
      ))}
      <Warnings warnings={warnings} />
    </>
  );
}
