import { createTwoFilesPatch } from 'diff';
import { expect, test } from 'vitest';
import { mergeEdits } from '../../../ui/src/code/merge.js';
import { readPipelines } from '../../../ui/src/code/pipelines.js';
import { sidesOf } from '../../../ui/src/code/sides.js';

const LINES = Array.from({ length: 30 }, (_, index) => `line ${index + 1}\n`).join('');
const edited = (text, number, to) => text.replace(`line ${number}\n`, `${to}\n`);

const TWO_PIPELINES = `
receivers: { otlp: }
processors: { batch: }
connectors: { count: }
exporters: { debug: }
service:
  pipelines:
    logs: { receivers: [otlp], processors: [batch], exporters: [count] }
    metrics: { receivers: [count], processors: [batch], exporters: [debug] }
`;

function flowsOf({ parts, flows }) {
  const nameOf = (id) => parts.find((part) => part.id === id).name;
  return flows.map(({ from, to, pipeline }) => `${pipeline}: ${nameOf(from)} > ${nameOf(to)}`);
}

test('a connector is one box between two pipelines, and a processor is one in each', () => {
  const graph = readPipelines([TWO_PIPELINES]);

  expect(graph.parts.map(({ name }) => name)).toEqual(['otlp', 'batch', 'count', 'batch', 'debug']);
  expect(flowsOf(graph)).toEqual([
    'logs: otlp > batch',
    'logs: batch > count',
    'metrics: count > batch',
    'metrics: batch > debug',
  ]);
});

test("a later file's list replaces an earlier one, and a name that nothing defines is marked", () => {
  const later = 'service: { pipelines: { metrics: { exporters: [kafka] } } }';

  const { parts } = readPipelines([TWO_PIPELINES, later]);

  expect(parts.filter(({ kind }) => kind === 'exporter')).toMatchObject([
    { name: 'kafka', isDefined: false },
  ]);
});

test('half-typed YAML has no graph, and YAML of another shape an empty one', () => {
  expect(readPipelines(['service: [unclosed'])).toBeUndefined();
  expect(readPipelines(['service: { pipelines: [1] }'])).toEqual({ parts: [], flows: [] });
});

test('edits of different places merge, and edits of one place do not', () => {
  const mine = edited(LINES, 2, 'mine');

  expect(mergeEdits(LINES, mine, edited(LINES, 20, 'theirs'))).toBe(edited(mine, 20, 'theirs'));
  expect(mergeEdits(LINES, mine, edited(LINES, 2, 'theirs'))).toBeUndefined();
});

test("the two sides of a diff keep their files' line numbers, across a gap", () => {
  const after = edited(edited(LINES, 2, 'two\nmore'), 20, 'twenty');
  const patch = createTwoFilesPatch('a', 'b', LINES, after, '', '', { context: 0 });

  expect(sidesOf(patch)).toEqual([
    { text: 'line 2\n⋯\nline 20', numbers: ['2', '', '20'] },
    { text: 'two\nmore\n⋯\ntwenty', numbers: ['2', '3', '', '21'] },
  ]);
});
