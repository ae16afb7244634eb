import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { number } from '../text';
import { Status } from './status';

export interface Stat {
  label: string;
  count: number;
  /** The agents that it counts. */
  to: string;
  state?: string;
}

export function Stats({ stats }: { stats: Stat[] }): ReactNode {
  return (
    <ul className="stats">
      {stats.map(({ label, count, to, state }) => (
        <li key={label} data-zero={count === 0}>
          <Link to={to}>
            <strong>{number(count)}</strong>
            {state ? <Status state={state}>{label}</Status> : <span>{label}</span>}
          </Link>
        </li>
      ))}
    </ul>
  );
}
