import type { ReactNode } from 'react';
import type { Coverage, VersionView } from '#api';
import { path } from '../../api/client';
import { useRead, type Read } from '../../api/reads';
import { Card } from '../../kit/card';
import { CoverageCard } from '../../parts/coverage';
import { Files } from '../../parts/files';
import { FindingList, marksOf } from './findings';
import { PipelinesCard } from './pipelines-card';

export function useCoverage(version: VersionView | undefined): Read<Coverage> {
  return useRead(path`/versions/${version?.id ?? ''}/coverage`, {}, { enabled: Boolean(version) });
}

/** The files of a saved version, beside its pipelines and its coverage. */
export function VersionBody({ version }: { version: VersionView }): ReactNode {
  const { kind, files, agentType, fragment, partial, masked, errors } = version;
  const { data, error } = useCoverage(version);
  const texts = files.map(({ body }) => body ?? '');
  return (
    <div className="workbench">
      <Card
        title={kind === 'bundle' ? 'Files' : 'Text'}
        hint={masked && 'Secrets are masked for you'}
        isFlush
      >
        <Files label="Text of" files={files} agentType={agentType} />
        <FindingList marks={marksOf(version)} />
      </Card>
      <div className="stack">
        <PipelinesCard agentType={agentType} texts={texts} isPartial={fragment || partial} />
        {!fragment && <CoverageCard coverage={data} error={error} hasErrors={errors.length > 0} />}
      </div>
    </div>
  );
}
