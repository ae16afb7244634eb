import { expect, onTestFinished, test, vi } from 'vitest';
import { Documents } from '../../../src/gateway/documents.js';
import { eventually } from '../../support/until.js';

const aConfigOf = (agentId) => ({ agentId, hash: agentId, files: [{ key: agentId, body: null }] });

test("an agent's own config is stored at once, while a rush holds all others back", async () => {
  const query = vi.fn(async () => ({ records: [] }));
  const inspector = { redact: async (sets) => sets.map(({ files }) => files) };
  const documents = new Documents({ manager: { queryRunner: { query } } }, inspector, console);
  onTestFinished(() => documents.pump.stop());
  for (let id = 0; id < 200; id++) documents.add(aConfigOf(`member-${id}`), undefined, 'inWaves');
  await documents.pump.run();

  const own = aConfigOf('newcomer');
  documents.add(own, own, 'inWaves');

  await eventually(() => expect(query).toHaveBeenCalledTimes(2));
  const written = query.mock.calls.flatMap(([, [rows]]) => JSON.parse(rows));
  expect(written.map(({ agentId }) => agentId)).toEqual(['newcomer', 'newcomer']);
});
