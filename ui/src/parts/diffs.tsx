import { Fragment, type ReactNode } from 'react';
import type { DiffView } from '#api';
import { path } from '../api/client';
import { useRead } from '../api/reads';
import { TextDiff } from '../code';
import { Empty, Loaded } from '../kit/loaded';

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

/** Without `from`, the server compares with the version's parent. */
export function VersionDiff({ from, to }: { from?: string | null; to: string }): ReactNode {
  const query = { from: from ?? undefined };
  const read = useRead<DiffView>(path`/versions/${to}/diff`, query, { isFinal: true });
  return <Loaded read={read}>{(diff) => <FileDiffs {...diff} />}</Loaded>;
}
