import { Fragment, type ReactNode } from 'react';
import type { DiffView } from '#api';
import { path } from '../api/client';
import { useRead } from '../api/reads';
import { TextDiff } from '../code';
import { Empty, Loaded } from '../kit/loaded';
import { Files } from './files';
import { useVersion } from './links';

export function FileDiffs({
  files,
  masked,
}: Pick<DiffView, 'files'> & { masked?: boolean }): ReactNode {
  const changed = files.filter(({ change }) => change !== 'unchanged');
  if (changed.length === 0) {
    return <Empty title="No difference">{masked && 'Secrets are masked, and may differ.'}</Empty>;
  }
  return changed.map(({ key, change, patch, added, removed }) => (
    <Fragment key={key}>
      <div className="file-name spread">
        {key || 'config'}
        <span className="hint">
          {masked && 'secrets masked · '}
          {change} · +{added} −{removed}
        </span>
      </div>
      <TextDiff label={`Changes to ${key || 'the config'}`} patch={patch} />
    </Fragment>
  ));
}

export function VersionDiff({ from, to }: { from: string | null; to: string }): ReactNode {
  // Given no `from`, the server would compare with the version's parent, which nobody may have run.
  return from === null ? <WholeVersion id={to} /> : <Difference from={from} to={to} />;
}

function Difference({ from, to }: { from: string; to: string }): ReactNode {
  const read = useRead<DiffView>(path`/versions/${to}/diff`, { from }, { isFinal: true });
  return <Loaded read={read}>{(diff) => <FileDiffs {...diff} />}</Loaded>;
}

function WholeVersion({ id }: { id: string }): ReactNode {
  return (
    <Loaded read={useVersion(id)}>{(version) => <Files label="Text of" {...version} />}</Loaded>
  );
}
