import { Fragment, type ReactNode } from 'react';
import { Editor } from '../code';

interface FilesProps {
  label: string;
  files: { key: string; body: string | null }[];
  agentType: string;
}

export function Files({ label, files, agentType }: FilesProps): ReactNode {
  return files.map(({ key, body }) => (
    <Fragment key={key}>
      {files.length > 1 && <div className="file-name">{key || 'Without a name'}</div>}
      {body === null ? (
        <p className="hint inset">Not shown, since its secrets cannot be masked.</p>
      ) : (
        <Editor label={`${label} ${key}`.trim()} text={body} agentType={agentType} />
      )}
    </Fragment>
  ));
}
