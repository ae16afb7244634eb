import type { ReactNode } from 'react';
import type { ChangeWindow, Policy, WaveSpec } from '#api';
import { More } from '../kit/card';
import { CheckField, Fieldset, SelectField, TextField } from '../kit/fields';
import { words } from '../text';
import { Rows } from './rows';
import { OptionalSelector } from './selector-editor';

const DAYS = ['mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun'] as const;

const ON_FAILURE = [
  ['rollback', 'Roll back'],
  ['pause', 'Pause'],
] as const;

type TextKey = 'soak' | 'maxFailed' | 'maxConcurrent' | 'applyTimeout' | 'offlineGrace';

interface Editor<Value> {
  value: Value;
  onChange: (value: Value) => void;
}

function amountOf(text: string): number | string {
  return /^(0|[1-9]\d{0,8})$/.test(text) ? Number(text) : text;
}

export function PolicyEditor({ value: policy, onChange }: Editor<Policy>): ReactNode {
  const update = (fields: Partial<Policy>): void => onChange({ ...policy, ...fields });
  const textField = (key: TextKey, label: string, hint: string): ReactNode => (
    <TextField
      {...{ label, hint }}
      value={String(policy[key])}
      onChange={(text) => update({ [key]: amountOf(text) })}
      required
    />
  );

  return (
    <>
      <WavesEditor value={policy.waves} onChange={(waves) => update({ waves })} />
      <div className="field-grid">
        {textField('soak', 'Soak', 'How long an agent must stay healthy.')}
        {textField('maxFailed', 'Failures allowed', 'In one wave: a number, or 5%.')}
        <SelectField
          label="On more failures"
          options={ON_FAILURE}
          value={policy.onFailure}
          onChange={(onFailure) => update({ onFailure })}
        />
      </div>
      <More summary="Timeouts, pace and change windows">
        <div className="field-grid">
          {textField('applyTimeout', 'Apply timeout', 'Silence for this long is a failure.')}
          {textField('offlineGrace', 'Offline grace', 'How long an agent may stay away.')}
          {textField('maxConcurrent', 'At a time', 'Of one wave: a number, or 25%.')}
        </div>
        <CheckField
          label="Admit agents whose build is unknown"
          value={policy.allowUnknown}
          onChange={(allowUnknown) => update({ allowUnknown })}
        />
        <WindowsEditor value={policy.windows} onChange={(windows) => update({ windows })} />
      </More>
    </>
  );
}

function WavesEditor({ value, onChange }: Editor<WaveSpec[]>): ReactNode {
  return (
    <Fieldset
      legend="Waves"
      hint="A size is canary, a number or a share such as 25%, and includes the earlier waves. A last wave takes the rest."
    >
      <Rows<WaveSpec> noun="wave" rows={value} onChange={onChange} blank={{}} isFramed>
        {(wave, update) => (
          <>
            <TextField
              label="Size"
              placeholder="Size: the rest"
              value={String(wave.size ?? '')}
              onChange={(size) => update({ size: size ? amountOf(size) : undefined })}
              hidesLabel
            />
            <TextField
              label="Soak of this wave"
              placeholder="Usual soak"
              value={wave.soak ?? ''}
              onChange={(soak) => update({ soak: soak || undefined })}
              hidesLabel
            />
            <CheckField
              label="Needs approval"
              value={wave.approval ?? false}
              onChange={(approval) => update({ approval })}
            />
            <OptionalSelector value={wave.match} onChange={(match) => update({ match })} />
          </>
        )}
      </Rows>
    </Fieldset>
  );
}

function WindowsEditor({ value, onChange }: Editor<ChangeWindow[]>): ReactNode {
  const blank = { from: '09:00', to: '17:00' };
  return (
    <Fieldset
      legend="Change windows"
      hint="Waves start only inside one. Without any, at all times."
    >
      <Rows<ChangeWindow> noun="window" rows={value} onChange={onChange} blank={blank} isFramed>
        {({ from, to, zone = '', days = [...DAYS] }, update) => (
          <>
            <TextField label="From" value={from} onChange={(text) => update({ from: text })} />
            <TextField label="To" value={to} onChange={(text) => update({ to: text })} />
            <TextField
              label="Time zone"
              placeholder="UTC"
              value={zone}
              onChange={(text) => update({ zone: text || undefined })}
            />
            <div className="whole-row actions">
              {DAYS.map((day) => (
                <CheckField
                  key={day}
                  label={words(day)}
                  value={days.includes(day)}
                  onChange={(isOn) =>
                    update({
                      days: DAYS.filter((each) => (each === day ? isOn : days.includes(each))),
                    })
                  }
                />
              ))}
            </div>
          </>
        )}
      </Rows>
    </Fieldset>
  );
}
