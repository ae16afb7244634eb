import { CircleAlert, CircleCheck, CircleHelp, Info, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Warning } from '#api';
import type { ApiError } from '../api/client';
import type { Tone } from './status';

const ICONS = {
  good: CircleCheck,
  bad: CircleAlert,
  warn: TriangleAlert,
  active: Info,
  neutral: Info,
  unknown: CircleHelp,
};

interface NoticeProps {
  tone: Tone;
  title?: string;
  actions?: ReactNode;
  /** It interrupts a screen reader. */
  isAlert?: boolean;
  children?: ReactNode;
}

export function Notice({ tone, title, actions, isAlert, children }: NoticeProps): ReactNode {
  const Icon = ICONS[tone];
  return (
    <div className="notice" data-tone={tone}>
      <div className="notice-message">
        <Icon aria-hidden />
        <div className="notice-text" role={isAlert ? 'alert' : 'status'}>
          {title && <strong>{title}</strong>}
          {children && <div>{children}</div>}
        </div>
      </div>
      {actions && <div className="actions">{actions}</div>}
    </div>
  );
}

export function ErrorNotice(props: { error: ApiError | null; actions?: ReactNode }): ReactNode {
  if (!props.error) return null;
  const { detail, errors = [] } = props.error.problem;
  const others = errors.filter(({ message }) => !detail.includes(message));
  return (
    <Notice tone="bad" actions={props.actions} isAlert>
      {detail}
      <Points points={others.map(({ message }) => message)} />
    </Notice>
  );
}

export function Points({ points }: { points: string[] }): ReactNode {
  if (points.length === 0) return null;
  return (
    <ul className="points">
      {points.map((point, index) => (
        <li key={index}>{point}</li>
      ))}
    </ul>
  );
}

export function Warnings({ warnings = [] }: { warnings?: Pick<Warning, 'message'>[] }): ReactNode {
  return warnings.map(({ message }, index) => (
    <Notice key={index} tone="warn">
      {message}
    </Notice>
  ));
}
