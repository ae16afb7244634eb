import type { ReactNode } from 'react';
import type { GitStatusView } from '#api';
import { Card } from '../../kit/card';
import { Status } from '../../kit/status';
import { withShortIds } from '../../text';

interface FindingsProps {
  title: string;
  hint: ReactNode;
  state: 'error' | 'warning';
  findings: GitStatusView['errors'];
}

export function FindingsCard({ title, hint, state, findings }: FindingsProps): ReactNode {
  if (findings.length === 0) return null;
  return (
    <Card title={title} hint={hint} isFlush>
      <ul className="items">
        {findings.map(({ file, line, message }, index) => (
          <li key={index}>
            <div className="actions">
              <Status state={state} />
              {file && <code className="path">{line ? `${file}:${line}` : file}</code>}
            </div>
            <p className="prose">{withShortIds(message)}</p>
          </li>
        ))}
      </ul>
    </Card>
  );
}
