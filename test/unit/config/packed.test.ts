import fc from 'fast-check';
import { expect, test } from 'vitest';
import { pack, unpack } from '../../../src/domain/config/packed.js';

const seeded = { seed: 4320, numRuns: 500 };

const line = fc.uint8Array({ maxLength: 12 }).map((bytes) => Buffer.from(bytes));
const joined = (lines) => Buffer.concat(lines.flatMap((each) => [Buffer.from('\n'), each]));

test('any bytes come back as they were, whatever the model, also from another thread', () => {
  const edit = fc.record({
    at: fc.nat(40),
    drop: fc.nat(2),
    lines: fc.array(line, { maxLength: 2 }),
  });
  let patched = 0;
  const property = fc.property(
    fc.array(line, { maxLength: 40, size: 'max' }),
    fc.array(edit, { maxLength: 3 }),
    (lines, edits) => {
      const edited = edits.reduce(
        (all, each) => all.toSpliced(each.at, each.drop, ...each.lines),
        lines,
      );
      const packed = pack(joined(edited), joined(lines));
      if (packed.patches) patched++;
      expect(unpack(structuredClone(packed))).toEqual(joined(edited));
    },
  );
  fc.assert(property, seeded);
  expect(patched).toBeGreaterThan(100);
});

test('a config keeps only the lines that are its own', () => {
  const shared = 'key: a value that all agents share\n'.repeat(50);
  const reportOf = (uid, host) => Buffer.from(`${shared}uid: ${uid}\n${shared}host: ${host}\n`);
  const model = reportOf('1111', 'web');

  const packed = pack(reportOf('2222', 'database-é'), model);

  expect(packed.model).toBe(model);
  const written = packed.patches.map(([, text]) => Buffer.from(text, 'latin1').toString());
  expect(written).toEqual(['2222\n', 'database-é\n']);
});

test('a config that has little in common with the model is kept whole', () => {
  const body = Buffer.from('another: config\n'.repeat(100));

  expect(pack(body, Buffer.from('one: config\n'.repeat(100)))).toEqual({
    model: body,
    patches: null,
  });
});
