import { Check } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ReleaseView } from '#api';
import { path } from '../../api/client';
import { useAll } from '../../api/reads';
import { ActionButton } from '../../kit/change-form';
import { optionsOf, SelectField } from '../../kit/fields';
import { Notice } from '../../kit/notice';
import { useRefusal } from '../../session/user';
import { counted } from '../../text';

const COMMONEST = 'otelcol-contrib';

export function releasePath({
  distribution,
  version,
}: Pick<ReleaseView, 'distribution' | 'version'>): string {
  return path`/releases/${distribution}/${version}`;
}

export function describeCounts({ breakingCount, deprecationCount }: ReleaseView): string {
  if (breakingCount === null || deprecationCount === null) {
    return 'Its changelog is not known yet, so it may break anything.';
  }
  const breaking = counted(breakingCount, 'breaking change');
  return `It has ${breaking} and ${counted(deprecationCount, 'deprecation')}.`;
}

export function Acknowledge({ release }: { release: ReleaseView }): ReactNode {
  return (
    <ActionButton
      icon={Check}
      refusal={useRefusal('operate')}
      request={{ method: 'POST', path: `${releasePath(release)}/actions/acknowledge` }}
      done={`${release.version} is marked as reviewed.`}
    >
      Acknowledge
    </ActionButton>
  );
}

export function SampleNotice({ sample }: { sample: boolean }): ReactNode {
  return (
    sample && <Notice tone="neutral">These releases are samples, made up for the demo.</Notice>
  );
}

/** Newest first. */
export function useReleasedVersions(): string[] | undefined {
  const releases = useAll<ReleaseView>('/releases').data;
  return releases && [...new Set(releases.map(({ version }) => version))];
}

/** One version is released once for each distribution. The commonest comes first. */
export function useDistributionsOf(version?: string): ReleaseView[] {
  const releases = useAll<ReleaseView>('/releases').data ?? [];
  const rankOf = ({ distribution }: ReleaseView): number => Number(distribution !== COMMONEST);
  return releases
    .filter((release) => (version === undefined ? release.newest : release.version === version))
    .sort((left, right) => rankOf(left) - rankOf(right));
}

interface ReleaseFieldProps {
  label: string;
  /** What it means to choose none. */
  none?: string;
  value: string;
  onChange: (version: string) => void;
}

export function ReleaseField({ none, ...field }: ReleaseFieldProps): ReactNode {
  const options = optionsOf(useReleasedVersions() ?? []);
  return <SelectField {...field} options={none ? [['', none], ...options] : options} />;
}
