import type { ReactNode } from 'react';
import type { ProposalStepView } from '#api';
import { Card } from '../../kit/card';
import { Status } from '../../kit/status';
import { Table, type Column } from '../../kit/table';
import { describeStep } from './words';

const COLUMNS: Column<ProposalStepView>[] = [
  { name: 'Step', cell: describeStep },
  { name: 'Outcome', cell: ({ outcome }) => <Status state={outcome} /> },
  {
    name: 'Note',
    kind: 'wide',
    cell: ({ error, rollbackError, note }) =>
      [error, rollbackError && `Then, going back: ${rollbackError}`, note]
        .filter(Boolean)
        .join(' '),
  },
];

export function PlanSteps({ steps }: { steps: ProposalStepView[] }): ReactNode {
  return (
    <Card title="Steps" hint="Each waits for the cluster's sync" isFlush>
      <Table
        label="Steps of the plan"
        columns={COLUMNS}
        rows={steps}
        keyOf={describeStep}
        empty={null}
      />
    </Card>
  );
}
