import { useState, type ReactNode } from 'react';
import type { ReleaseDetailView } from '#api';
import { useRead } from '../../api/reads';
import { Card } from '../../kit/card';
import { optionsOf, SelectField } from '../../kit/fields';
import { Loaded } from '../../kit/loaded';
import { Snippet } from '../../kit/snippet';
import { releasePath, useDistributionsOf } from './release-parts';

/** Without a distribution, the user picks one. */
export function SnippetCard(props: { version: string; distribution?: string }): ReactNode {
  const { version } = props;
  const names = useDistributionsOf(version).map((release) => release.distribution);
  const [chosen, setChosen] = useState('');
  const distribution = props.distribution ?? (names.includes(chosen) ? chosen : names[0]);
  if (!distribution) return null;
  const picker = !props.distribution && (
    <SelectField
      label="Distribution"
      options={optionsOf(names)}
      value={distribution}
      onChange={setChosen}
      hidesLabel
    />
  );
  return (
    <Card
      title="For the fleet file"
      hint={`Merging it into a fleet file in Git starts the upgrade to ${version}`}
      actions={picker}
    >
      <Text address={releasePath({ distribution, version })} />
    </Card>
  );
}

function Text({ address }: { address: string }): ReactNode {
  return (
    <Loaded read={useRead<ReleaseDetailView>(address)}>
      {({ snippet }) => <Snippet label="snippet" text={snippet} />}
    </Loaded>
  );
}
