import { ArrowDown, Check, CircleDot, Minus } from 'lucide-react';
import type { ReactNode } from 'react';

const SIGNS = {
  done: { Icon: Check, tone: 'good', word: 'Done' },
  passed: { Icon: ArrowDown, tone: 'neutral', word: 'Passed on' },
  current: { Icon: CircleDot, tone: 'active', word: 'Now' },
  decided: { Icon: CircleDot, tone: 'active', word: 'Decided' },
  later: { Icon: Minus, tone: 'neutral', word: 'Later' },
};

export function Steps({ children }: { children: ReactNode }): ReactNode {
  return <ol className="steps">{children}</ol>;
}

interface StepProps {
  title: string;
  state: keyof typeof SIGNS;
  children: ReactNode;
}

export function Step({ title, state, children }: StepProps): ReactNode {
  const { Icon, tone, word } = SIGNS[state];
  return (
    <li data-tone={tone}>
      <span className="step-sign" role="img" aria-label={word}>
        <Icon aria-hidden />
      </span>
      <div className="stack tight">
        <strong>{title}</strong>
        {children}
      </div>
    </li>
  );
}
