import { Check, ListFilter } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { FacetsView } from '#api';
import type { Filters } from '../../kit/address';
import { Button } from '../../kit/button';
import { Status } from '../../kit/status';
import { number, words } from '../../text';

type Name = Exclude<keyof FacetsView, 'total'>;

const TITLES: Record<Name, string> = {
  health: 'Health',
  configStatus: 'Config',
  fleet: 'Fleet',
  kind: 'Kind',
  type: 'Type',
  collectorVersion: 'Version',
};
const NAMES = Object.keys(TITLES) as Name[];
const SHOWN_AT_FIRST = 6;

export const FACET_KEYS = [...NAMES, 'assigned'] as const;
type Chosen = Filters<(typeof FACET_KEYS)[number]>;

interface Choosing {
  facets: FacetsView | undefined;
  filters: Chosen;
  onChange: (changes: Partial<Chosen>) => void;
}

export function Facets({ hidesFleet, ...choosing }: Choosing & { hidesFleet: boolean }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <div className="facets" data-open={isOpen}>
      <Button icon={ListFilter} aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        Filters
      </Button>
      {NAMES.filter((name) => name !== 'fleet' || !hidesFleet).map((name) => (
        <Facet key={name} name={name} {...choosing} />
      ))}
    </div>
  );
}

function Facet({ name, facets, filters, onChange }: Choosing & { name: Name }): ReactNode {
  const [showsAll, setShowsAll] = useState(false);
  const values = (facets?.[name] ?? []).filter(({ value }) => value !== null || name === 'fleet');
  // A filter that matches nothing must stay in sight, to be turned off.
  if (values.length === 0 && filters[name]) values.push({ value: filters[name], count: 0 });
  if (values.length === 0) return null;

  return (
    <div role="group" aria-label={TITLES[name]}>
      <h2>{TITLES[name]}</h2>
      {values.slice(0, showsAll ? undefined : SHOWN_AT_FIRST).map(({ value, count }) => {
        const [key, wanted] = value === null ? (['assigned', 'false'] as const) : [name, value];
        const isOn = filters[key] === wanted;
        return (
          <button
            key={value}
            type="button"
            aria-pressed={isOn}
            onClick={() => onChange({ [key]: isOn ? '' : wanted })}
          >
            <span>{labelOf(name, value)}</span>
            {isOn && <Check aria-hidden />}
            <span className="hint">{number(count)}</span>
          </button>
        );
      })}
      {values.length > SHOWN_AT_FIRST && (
        <button type="button" className="hint" onClick={() => setShowsAll(!showsAll)}>
          {showsAll ? 'Show fewer' : `Show all ${values.length}`}
        </button>
      )}
    </div>
  );
}

function labelOf(name: Name, value: string | null): ReactNode {
  if (value === null) return 'Unassigned';
  if (name === 'health' || name === 'configStatus') return <Status state={value} />;
  return name === 'kind' ? words(value) : value;
}
