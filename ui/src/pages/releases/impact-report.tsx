import type { ReactNode } from 'react';
import type { ImpactView } from '#api';
import { path } from '../../api/client';
import { useRead } from '../../api/reads';
import { More } from '../../kit/card';
import { Loaded } from '../../kit/loaded';
import { Notice } from '../../kit/notice';
import type { Tone } from '../../kit/status';
import { counted } from '../../text';
import { Entries, Unknowns } from './entries';

interface Brevity {
  /** Only what names the fleet's components shows at once. */
  isBrief?: boolean;
}

interface FleetImpactProps extends Brevity, Record<'fleet' | 'from' | 'to', string> {
  children?: (impact: ImpactView) => ReactNode;
}

export function FleetImpact({ fleet, from, to, isBrief, children }: FleetImpactProps): ReactNode {
  return (
    <Loaded read={useRead<ImpactView>(path`/fleets/${fleet}/impact`, { from, to })}>
      {(impact) => (
        <>
          <ImpactReport impact={impact} isBrief={isBrief} />
          {children?.(impact)}
        </>
      )}
    </Loaded>
  );
}

export function ImpactReport({ impact, isBrief }: Brevity & { impact: ImpactView }): ReactNode {
  const { affected, everyone, unrecognised } = impact;
  const count = everyone.length + unrecognised.length;
  const others = (
    <>
      <Entries title="For everyone" entries={everyone} />
      <Entries
        title="May apply"
        hint="They name no component that Tidegate knows"
        entries={unrecognised}
      />
    </>
  );
  return (
    <>
      <Verdict {...impact} />
      <Unknowns {...impact} />
      <Entries title="In this fleet’s configs" entries={affected} />
      {isBrief && count > 0 ? (
        <More summary={`${counted(count, 'change')} for everyone, or that may apply`}>
          {others}
        </More>
      ) : (
        others
      )}
    </>
  );
}

function Verdict(impact: ImpactView): ReactNode {
  const { fleet, from, to, affected, everyone, unrecognised, unrelated, complete } = impact;
  const changes = counted(affected.length, complete ? 'change' : 'known change');
  const title = `From ${from} to ${to}: ${changes} to components that ${fleet} uses`;
  return (
    <Notice tone={toneOf(impact)} title={title}>
      For everyone: {everyone.length}. May apply: {unrecognised.length}. About other components, and
      not shown: {unrelated}.
    </Notice>
  );
}

function toneOf({ affected, everyone, unrecognised, complete }: ImpactView): Tone {
  if (affected.length > 0) return 'warn';
  if (!complete) return 'unknown';
  return everyone.length + unrecognised.length > 0 ? 'active' : 'good';
}
