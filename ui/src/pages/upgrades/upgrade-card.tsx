import type { ReactNode } from 'react';
import type { UpgradeView } from '#api';
import { Card, Facts } from '../../kit/card';
import { Status } from '../../kit/status';
import { EXECUTORS } from './executors';

export function UpgradeCard(props: { upgrade: UpgradeView; version: string | null }): ReactNode {
  const { distribution, executor, webhook, packages } = props.upgrade;
  const found = packages.map((lookup) => {
    const { version, os, arch } = lookup;
    return [`${version} ${os}/${arch}`, <Lookup key={version + os + arch} {...lookup} />] as const;
  });
  return (
    <Card title="What changes" hint={EXECUTORS[executor].meaning}>
      <Facts
        facts={{
          Collector: `${distribution} ${props.version}`,
          Executor: [EXECUTORS[executor].label, webhook].filter(Boolean).join(': '),
          ...Object.fromEntries(found),
        }}
      />
    </Card>
  );
}

function Lookup({ url, sha256, error }: UpgradeView['packages'][number]): ReactNode {
  if (error !== null) return <Status state="skipped">{error}</Status>;
  if (url === null) return <Status state="pending">Looking for its checksum</Status>;
  return (
    <>
      <code>{url}</code> <span className="hint">SHA-256 {sha256?.slice(0, 12)}</span>
    </>
  );
}
