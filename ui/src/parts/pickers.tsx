import type { ReactNode } from 'react';
import type { ConfigView, FleetView } from '#api';
import { path } from '../api/client';
import { useAll } from '../api/reads';
import { optionsOf, SelectField, type Option } from '../kit/fields';
import { signOf } from '../kit/status';
import { shortId } from '../text';
import { useVersionLabel } from './links';

export const AGENT_TYPES = optionsOf(['otelcol', 'vector', 'telegraf', 'fluent-bit', 'refinery']);

interface PickerProps {
  label: string;
  value: string;
  onChange: (value: string) => void;
  /** What it is called to choose none. Without it, one has to be chosen. */
  none?: string;
  hidesLabel?: boolean;
}

function withNone(none: string | undefined, options: Option<string>[]): Option<string>[] {
  return none === undefined ? options : [['', none], ...options];
}

export function FleetField({
  none,
  except,
  ...field
}: PickerProps & { except?: string }): ReactNode {
  const fleets = useAll<FleetView>('/fleets').data ?? [];
  const names = fleets.map(({ name }) => name).filter((name) => name !== except);
  return <SelectField {...field} options={withNone(none, optionsOf(names))} required={!none} />;
}

/** Offers the latest version of each config and bundle that can stand alone. */
export function VersionField({
  fleet,
  none,
  ...field
}: PickerProps & { fleet: string }): ReactNode {
  const configs = useAll<ConfigView>(path`/fleets/${fleet}/configs`).data ?? [];
  const bundles = useAll<ConfigView>(path`/fleets/${fleet}/bundles`).data ?? [];
  const chosen = useVersionLabel(field.value);
  const options = [...configs, ...bundles]
    .filter(({ fragment }) => !fragment)
    .map(({ name, current }): Option<string> => [current, `${name}@${shortId(current)} (latest)`]);
  if (field.value && !options.some(([id]) => id === field.value))
    options.push([field.value, chosen]);
  return <SelectField {...field} options={withNone(none, options)} required={!none} />;
}

type StateFieldProps = Pick<PickerProps, 'value' | 'onChange' | 'hidesLabel'> & {
  states: string[];
};

export function StateField({ states, ...field }: StateFieldProps): ReactNode {
  const options = states.map((state): Option<string> => [state, signOf(state).word]);
  return <SelectField label="State" options={withNone('Any state', options)} {...field} />;
}
