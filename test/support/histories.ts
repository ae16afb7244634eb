import { readdir, readFile, writeFile } from 'node:fs/promises';
import { historyToJSON } from '@temporalio/common/lib/proto-utils';

const FOLDER = new URL('../fixtures/histories/', import.meta.url);

/** Fields that name the host or process that made a history, or that only add bulk. */
const DROPPED = [
  ...['identity', 'binaryChecksum', 'workerVersion', 'buildId'],
  ...['taskId', 'requestId', 'prevAutoResetPoints'],
];

/** With RECORD_HISTORIES=label, keeps the history as the fixture `label-name.json`. */
export async function recordIfAsked(name, history) {
  const label = process.env.RECORD_HISTORIES;
  if (!label) return;
  const { events } = JSON.parse(historyToJSON(history), anonymize);
  const lines = events.map((event) => JSON.stringify(event)).join(',\n');
  // A recorded history stands for workflows that are running somewhere, so it is never replaced.
  const file = new URL(`${label}-${name}.json`, FOLDER);
  await writeFile(file, `{"events":[\n${lines}\n]}\n`, { flag: 'wx' });
}

function anonymize(key, value) {
  if (DROPPED.includes(key)) return undefined;
  if (key === 'taskQueue') return { name: 'tidegate' };
  return value;
}

export async function recordedHistories() {
  const names = await readdir(FOLDER);
  const read = async (name) => JSON.parse(await readFile(new URL(name, FOLDER), 'utf8'));
  return Promise.all(names.map(async (name) => ({ name, history: await read(name) })));
}

/** All that a history's payloads hold, as text. */
export function payloadsOf(history) {
  const texts = [];
  JSON.parse(historyToJSON(history), (key, value) => {
    if (key === 'data') texts.push(Buffer.from(value, 'base64').toString());
    return value;
  });
  return texts.join('\n');
}
