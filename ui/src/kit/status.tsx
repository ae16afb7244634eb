import { Ban, Circle, CircleAlert, CircleCheck, CircleDashed, CircleHelp } from 'lucide-react';
import { CircleMinus, CirclePause, CircleX, Clock, Hand, Hourglass } from 'lucide-react';
import { GitBranch, Info, Pencil, Unlink } from 'lucide-react';
import { LoaderCircle, TriangleAlert, Undo2, Unplug, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { words } from '../text';

export type Tone = 'good' | 'bad' | 'warn' | 'active' | 'neutral' | 'unknown';

type Sign = [tone: Tone, icon: LucideIcon, word?: string];

/** One word means one thing on every page. */
const SIGNS: Record<string, Sign> = {
  healthy: ['good', CircleCheck],
  applied: ['good', CircleCheck],
  succeeded: ['good', CircleCheck],
  completed: ['good', CircleCheck],
  passed: ['good', CircleCheck],
  delivered: ['good', CircleCheck],
  supported: ['good', CircleCheck],
  deployed: ['good', CircleCheck],
  enabled: ['good', CircleCheck],
  active: ['good', CircleCheck],
  acknowledged: ['good', CircleCheck],
  reached: ['good', CircleCheck],
  synced: ['good', CircleCheck],
  installed: ['good', CircleCheck],
  unhealthy: ['bad', CircleX],
  failed: ['bad', CircleX],
  failing: ['bad', CircleX],
  missing: ['bad', CircleX, 'Missing a component'],
  rollback_failed: ['bad', CircleAlert],
  error: ['bad', CircleX],
  breaking: ['bad', CircleAlert],
  refused: ['bad', Ban],
  degraded: ['warn', TriangleAlert],
  warning: ['warn', TriangleAlert],
  orphaned: ['warn', Unlink],
  deprecation: ['warn', TriangleAlert],
  outdated: ['warn', TriangleAlert],
  waiting_approval: ['warn', Hand, 'Needs approval'],
  paused: ['warn', CirclePause],
  rolling_back: ['warn', Undo2],
  compensating: ['warn', Undo2],
  restoring: ['warn', Undo2],
  rolled_back: ['warn', Undo2],
  restored: ['warn', Undo2],
  kept: ['warn', TriangleAlert],
  running: ['active', LoaderCircle],
  installing: ['active', LoaderCircle],
  upgrading: ['active', LoaderCircle],
  removing: ['active', LoaderCircle],
  applying: ['active', LoaderCircle],
  soaking: ['active', Hourglass],
  note: ['active', Info],
  unsaved: ['active', Pencil],
  from_git: ['neutral', GitBranch, 'From Git'],
  pending: ['neutral', Clock],
  not_started: ['neutral', CircleDashed],
  none: ['neutral', Circle, 'No config'],
  offline: ['neutral', Unplug],
  departed: ['neutral', Unplug],
  skipped: ['neutral', CircleMinus],
  outranked: ['neutral', CircleMinus],
  ineligible: ['neutral', CircleMinus],
  dropped: ['neutral', CircleMinus],
  disabled: ['neutral', CircleMinus],
  superseded: ['neutral', CircleMinus],
  cancelled: ['neutral', Ban],
  rejected: ['neutral', Ban],
  revoked: ['neutral', Ban],
  expired: ['neutral', Clock],
  stale: ['neutral', Clock],
};

/** A state that is not listed, such as one that a newer server has, never looks good. */
export function signOf(state: string): { tone: Tone; Icon: LucideIcon; word: string } {
  const listed = Object.hasOwn(SIGNS, state) ? SIGNS[state] : undefined;
  const [tone, Icon, word = words(state)] = listed ?? ['unknown', CircleHelp];
  return { tone, Icon, word };
}

interface StatusProps {
  state: string;
  /** On a tinted ground, for the state of a whole page or card. */
  isBadge?: boolean;
  children?: ReactNode;
}

export function Status({ state, isBadge, children }: StatusProps): ReactNode {
  const { tone, Icon, word } = signOf(state);
  return (
    <span className={isBadge ? 'status badge' : 'status'} data-tone={tone}>
      <Icon aria-hidden className={Icon === LoaderCircle ? 'spinning' : undefined} />
      {children ?? word}
    </span>
  );
}
