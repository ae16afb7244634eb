import type { ReactNode } from 'react';
import type { Coverage, DraftCheckView } from '#api';
import type { Mark } from '../../code/editor';
import { Button } from '../../kit/button';
import { Status } from '../../kit/status';
import { counted, number } from '../../text';

export type Findings = Pick<DraftCheckView, 'errors' | 'notes'>;

export function marksOf({ errors, notes }: Findings): Mark[] {
  return [
    ...errors.map((finding): Mark => ({ ...finding, severity: 'error' })),
    ...notes.map((finding): Mark => ({ ...finding, severity: 'info' })),
  ];
}

/** The answer to "Is this safe?", in one line. */
export function verdictOf({ errors }: Findings, coverage: Coverage | undefined): string {
  if (errors.length > 0) return `It has ${counted(errors.length, 'error')}.`;
  if (!coverage || coverage.total === 0) return 'It has no errors.';
  const { total, missing, unknown } = coverage;
  const agents = counted(total, 'agent');
  if (missing > 0) return `It has no errors, but ${number(missing)} of ${agents} cannot run it.`;
  if (unknown === 0) return `It has no errors, and every agent's build has its components.`;
  return `It has no errors. For ${number(unknown)} of ${agents}, it is unknown if the build fits.`;
}

export function FindingList(props: { marks: Mark[]; goTo?: (line: number) => void }): ReactNode {
  const { marks, goTo } = props;
  if (marks.length === 0) return null;
  return (
    <ul className="items findings" aria-label="Findings">
      {marks.map(({ severity, message, file, line }, index) => (
        <li key={index}>
          <div className="spread">
            <Status state={severity === 'error' ? 'error' : 'note'} />
            {line && goTo ? (
              <Button tone="quiet" onClick={() => goTo(line)}>
                Line {line}
              </Button>
            ) : (
              <span className="hint">
                {[file, line && `line ${line}`].filter(Boolean).join(', ')}
              </span>
            )}
          </div>
          <p>{message}</p>
        </li>
      ))}
    </ul>
  );
}
