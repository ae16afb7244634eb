import type { ReactNode } from 'react';
import type { ClusterView, InstallView, PlanAction } from '#api';
import { DialogButton } from '../../kit/dialog-button';
import { useRefusal } from '../../session/user';
import { PlanForm } from './plan-form';
import { subjectOf } from './words';

const LABELS: Record<PlanAction, string> = {
  install: 'Retry',
  upgrade: 'Upgrade',
  remove: 'Remove',
};

export function usePlanRefusal(
  { proposal }: ClusterView,
  kind: InstallView['kind'],
): string | undefined {
  const refusal = useRefusal(kind === 'api' ? 'administer' : 'operate');
  return (
    refusal ??
    (proposal ? 'A cluster runs one plan at once. Wait until that has ended.' : undefined)
  );
}

export function InstallButtons(props: { cluster: ClusterView; install: InstallView }): ReactNode {
  const { cluster, install } = props;
  const refusal = usePlanRefusal(cluster, install.kind);
  const subject = subjectOf(install);
  const retry: PlanAction[] = install.state === 'failed' ? ['install'] : [];
  return [...retry, 'upgrade' as const, 'remove' as const].map((action) => (
    <DialogButton
      key={action}
      label={LABELS[action]}
      subject={subject}
      title={`${LABELS[action]} ${subject}`}
      refusal={refusal}
    >
      {(close) => <PlanForm cluster={cluster.name} {...{ action, install, close }} />}
    </DialogButton>
  ));
}
