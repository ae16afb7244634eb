import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { RolloutView } from '#api';
import { path } from '../api/client';
import { Status } from '../kit/status';
import { Time } from '../kit/time';
import { useSubject } from './links';

export function RolloutList({ rollouts }: { rollouts: RolloutView[] }): ReactNode {
  return (
    <ul className="items">
      {rollouts.map((rollout) => (
        <Item key={rollout.id} {...rollout} />
      ))}
    </ul>
  );
}

function Item(rollout: RolloutView): ReactNode {
  const { id, fleet, state, reason, wave, waves, requester, createdAt } = rollout;
  return (
    <li>
      <div className="spread">
        <span className="actions">
          <Link to={path`/rollouts/${id}`}>
            <strong>
              {useSubject(rollout)} to {fleet}
            </strong>
          </Link>
          <Status state={state} isBadge />
        </span>
        <span className="actions hint">
          <span className="wave-pips" aria-hidden>
            {waves.map(({ number, state: waveState }) => (
              <Status key={number} state={waveState}>
                {''}
              </Status>
            ))}
          </span>
          <span>
            Wave {wave} of {waves.length} · {requester}, <Time at={createdAt} />
          </span>
        </span>
      </div>
      <p className="hint">{reason}</p>
    </li>
  );
}
