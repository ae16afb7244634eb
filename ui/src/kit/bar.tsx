import type { ReactNode } from 'react';
import { number } from '../text';
import { signOf, Status } from './status';

export type Counts = Record<string, number>;

/** Those that have gone furthest come first, so that a bar fills from the left. */
const ORDER = ['good', 'bad', 'warn', 'active', 'unknown', 'neutral'];

function rankOf(state: string): number {
  return ORDER.indexOf(signOf(state).tone) * 2 + (state === 'applying' ? 1 : 0);
}

function present(counts: Counts): [state: string, count: number][] {
  return Object.entries(counts)
    .filter(([, count]) => count > 0)
    .sort(([left], [right]) => rankOf(left) - rankOf(right));
}

export function Bar({ counts, isTall }: { counts: Counts; isTall?: boolean }): ReactNode {
  const parts = present(counts);
  const label = parts.map(([state, count]) => `${count} ${signOf(state).word}`).join(', ');
  return (
    <div className={isTall ? 'bar tall' : 'bar'} role="img" aria-label={label || 'No agents'}>
      {parts.map(([state, count]) => (
        <span
          key={state}
          data-tone={signOf(state).tone}
          data-state={state}
          style={{ flexGrow: count }}
        />
      ))}
    </div>
  );
}

export function Legend({ counts }: { counts: Counts }): ReactNode {
  return (
    <ul className="legend">
      {present(counts).map(([state, count]) => (
        <li key={state}>
          <Status state={state}>
            {number(count)} {signOf(state).word.toLowerCase()}
          </Status>
        </li>
      ))}
    </ul>
  );
}
