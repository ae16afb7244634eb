export function aMessage(fields = {}) {
  return {
    event: 'rollout.failed',
    severity: 'critical',
    title: 'Rollout of main to fleet edge failed',
    summary: '2 of 5 agents failed.',
    link: 'https://tidegate.example/rollouts/r1',
    fields: [['fleet', 'edge']],
    time: new Date('2026-03-01T12:00:00Z'),
    ...fields,
  };
}

export const SECRET = '0123456789abcdef0123456789abcdef';
