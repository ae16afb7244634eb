import { Hand } from 'lucide-react';
import type { ReactNode } from 'react';
import type { RolloutPlanView } from '#api';
import { counted, sum } from '../text';

export function PlannedWaves({
  waves,
  policy,
}: Pick<RolloutPlanView, 'waves' | 'policy'>): ReactNode {
  const taking = waves.filter(({ agents, approval }) => agents > 0 || approval);
  const agents = counted(sum(waves.map((wave) => wave.agents)), 'agent');
  return (
    <>
      <p>
        This takes it to <strong>{agents}</strong> in {counted(taking.length, 'wave')}. If too many
        fail, it {policy.onFailure === 'rollback' ? 'rolls back' : 'pauses'} by itself.
      </p>
      <ol className="waves planned" aria-label="Planned waves">
        {taking.map((wave) => (
          <li key={wave.number} className="wave">
            <span className="hint">Wave {wave.number}</span>
            <strong>{counted(wave.agents, 'agent')}</strong>
            <span className="hint">Soak {policy.waves[wave.number - 1]?.soak ?? policy.soak}</span>
            {wave.approval && (
              <span className="status hint">
                <Hand aria-hidden /> On approval
              </span>
            )}
          </li>
        ))}
      </ol>
    </>
  );
}
