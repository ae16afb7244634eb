import { expect, test } from 'vitest';
import { dryRun } from '../../../ui/src/api/preview.js';

test('a preview is not refused for a save that overtakes it', () => {
  const request = { method: 'PATCH', path: '/fleets/a', body: { owners: [] }, ifMatch: '"1"' };

  expect(dryRun(request)).toEqual({
    method: 'PATCH',
    path: '/fleets/a',
    body: { owners: [], dryRun: true },
  });
});
