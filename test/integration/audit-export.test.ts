import { readFileSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { once } from 'node:events';
import { join } from 'node:path';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { runAsSystem } from '../../src/commands/transaction.js';
import { openDatabase } from '../../src/store/database.js';
import { aShellFor, rowsOf } from '../support/cli.js';
import { csvRows } from '../support/csv.js';
import { uniqueName, useStack } from '../support/stack.js';
import { auditEvents } from '../support/stored.js';

const stack = useStack({ processes: ['api'] });

/** Twice what the server reads at a time, so that its last read finds nothing. */
const MANY = 1000;

beforeAll(async () => {
  const database = await openDatabase(stack.databaseUrl);
  await runAsSystem(database, async (tx) => {
    for (let n = 0; n < MANY; n++) tx.audit('test.fill', { subject: `größe/${n}` });
  }).finally(() => database.destroy());
});

async function exportOf(filters, { origin, token } = stack.api) {
  const url = `${origin}/api/v1/audit/export?${new URLSearchParams(filters)}`;
  const response = await fetch(url, { headers: { Authorization: `Bearer ${token}` } });
  const text = Buffer.from(await response.arrayBuffer()).toString();
  return { status: response.status, headers: response.headers, text };
}

const exportedRows = async (...args) => csvRows((await exportOf(...args)).text);

async function aUserMadeFor(reason) {
  const { name } = await stack.api.post('/users', {
    name: uniqueName('u'),
    role: 'viewer',
    reason,
  });
  return `user/${name}`;
}

describe('the export', () => {
  test('holds the fields of the list, in a file that Excel reads as UTF-8', async () => {
    const reason = 'größe, "quoted"\nand a second line';
    const subject = await aUserMadeFor(reason);
    const [event] = await auditEvents(stack, { subject });

    const { headers, text } = await exportOf({ subject });

    expect(headers.get('Content-Type')).toBe('text/csv; charset=utf-8');
    expect(headers.get('Content-Disposition')).toMatch(/^attachment/);
    expect(text).toMatch(/^\uFEFF/);
    const empty = { fleets: '', agents: '', before: '' };
    expect(csvRows(text)).toEqual([
      { ...event, ...empty, reason, seq: String(event.seq), after: '{"role":"viewer"}' },
    ]);
  });

  test.each([
    ['=1+1', "'=1+1"],
    ['+1', "'+1"],
    ['-1', "'-1"],
    ['@SUM(A1)', "'@SUM(A1)"],
    ['  =1+1', "'  =1+1"],
    ['＝1+1', "'＝1+1"],
    ['\tx', "'\tx"],
    ['a;=1+1', "a;'=1+1"],
    ['a;"=1+1', 'a;\'"=1+1'],
    ['a\n=1+1', "a\n'=1+1"],
    ['a=1; b-c', 'a=1; b-c'],
  ])('gives no spreadsheet a formula in %j', async (reason, cell) => {
    const subject = await aUserMadeFor(reason);

    expect(await exportedRows({ subject })).toMatchObject([{ reason: cell }]);
  });

  test('has each event of a long log once, newest first', async () => {
    await aUserMadeFor('the log does not end on a full read');
    const { total } = await stack.api.get('/audit?limit=1');

    const rows = await exportedRows({});

    const expected = Array.from({ length: total }, (_, index) => total - index);
    expect(rows.map(({ seq }) => Number(seq))).toEqual(expected);
    expect(await exportedRows({ action: 'test.*' })).toHaveLength(MANY);
  });

  test('of nothing still has its headings, and a bad filter is refused', async () => {
    expect((await exportOf({ actor: 'nobody' })).text).toMatch(/^\uFEFF"seq","time",.*"hash"\r\n$/);
    expect((await exportOf({ from: 'yesterday' })).status).toBe(400);
    expect((await exportOf({ limit: '1' })).status).toBe(400);
  });

  test('and the search show a viewer only the fleets that they own', async () => {
    const viewer = await stack.user('viewer');
    const [own, foreign, reason] = ['own', 'foreign', 'reason'].map(uniqueName);
    await stack.api.post('/fleets', { name: own, owners: [viewer.name], reason });
    await stack.api.post('/fleets', { name: foreign, reason });

    expect(await exportedRows({}, viewer)).toMatchObject([{ fleets: own }]);
    expect((await exportOf({ fleet: foreign }, viewer)).status).toBe(403);
    expect((await viewer.get(`/audit?search=${reason}`)).items).toMatchObject([{ fleets: [own] }]);
  });
});

test('a search finds text in any case, also within a change, and knows no wildcards', async () => {
  const subject = await aUserMadeFor('Ticket OPS_42 is 100% done');
  const owner = await stack.user('viewer');
  await stack.api.post('/fleets', { name: 'searched' });
  await stack.api.patch('/fleets/searched', { owners: [owner.name] });
  const found = async (search) => (await auditEvents(stack, { search })).map((e) => e.subject);

  expect(await found('ops_42 IS 100%')).toEqual([subject]);
  expect(await found(subject)).toEqual([subject]);
  expect(await found(owner.name)).toContain('fleet/searched');
  expect(await found('ticket%done')).toEqual([]);
});

describe('the CLI', () => {
  test('searches, and exports the same bytes to a pipe or a private file', async () => {
    const shell = aShellFor(stack.api);
    const { text } = await exportOf({ action: 'test.fill' });

    expect(rowsOf(await shell.output('audit list --search größe/999'))).toMatchObject([
      { SUBJECT: 'größe/999' },
    ]);
    expect(await shell.output('audit export --action test.fill')).toBe(text);

    const file = join(shell.folder, 'audit.csv');
    expect(await shell.output('audit export --search test.fill --from 1h -o audit.csv')).toBe('');
    expect(readFileSync(file, 'utf8')).toBe(text);
    expect(statSync(file).mode & 0o777).toBe(0o600);
  });

  test('keeps an earlier file when refused, and names one that it cannot write', async () => {
    const viewer = aShellFor(await stack.user('viewer'));
    viewer.write('audit.csv', 'earlier');

    expect(await viewer.run('audit export -o audit.csv')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('fleets that they own'),
    });
    expect(readFileSync(join(viewer.folder, 'audit.csv'), 'utf8')).toBe('earlier');
    expect(await aShellFor(stack.api).run('audit export -o no/such.csv')).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/Cannot write no\/such\.csv.*\n→ choose another --output/),
    });
  });

  test('takes a reader that leaves early as no error', async () => {
    const abandoned = aShellFor(stack.api).start('audit export');
    abandoned.child.stdout.destroy();

    expect(await abandoned.ended).toMatchObject({ code: 0, stderr: '' });
  });

  test('exits 1 when the export breaks off', async () => {
    const server = createServer((_request, response) => {
      response.writeHead(200, { 'Content-Type': 'text/csv' }).write('"seq"\r\n');
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => server.close());
    const origin = `http://127.0.0.1:${server.address().port}`;
    const job = aShellFor({ origin, token: 'any' }).start('audit export');
    await job.says('"seq"');

    server.closeAllConnections();

    expect(await job.ended).toMatchObject({ code: 1, stderr: expect.stringMatching(/broke off/) });
  });
});
