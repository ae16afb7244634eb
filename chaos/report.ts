import { mkdir, mkdtemp, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { groupBy } from '../src/domain/collections.js';

const BREACHES_SHOWN = 10;

export function printVerdicts(verdicts) {
  for (const { promise, breaches } of verdicts) {
    console.log(`${breaches.length === 0 ? '✓' : '✗'} ${promise}`);
    for (const breach of breaches.slice(0, BREACHES_SHOWN)) console.log(`    ${breach}`);
    const rest = breaches.length - BREACHES_SHOWN;
    if (rest > 0) console.log(`    and ${rest} more`);
  }
}

export function printSummary({ faults, jobs, writes, internalErrors, agents, stored }) {
  const onCue = faults.filter(({ isOnCue }) => isOnCue).length;
  const replays = writes.filter(({ isReplay }) => isReplay).length;
  const offers = agents.reduce((sum, agent) => sum + agent.offers.length, 0);
  console.log(`Faults: ${faults.length}, ${onCue} of them in mid-transaction${byKind(faults)}`);
  console.log(`Jobs: ${jobs.length}${byKind(jobs)}`);
  console.log(`Acknowledged changes: ${writes.length}, ${replays} of them as a replay`);
  console.log(`Answers with status 500: ${internalErrors.length}`);
  console.log(`Offers: ${offers}, to ${agents.length} agents`);
  console.log(`Audit events: ${stored.audit.length}`);
}

function byKind(items) {
  const groups = [...groupBy(items, ({ kind }) => kind)];
  const lines = groups.map(([kind, { length }]) => `\n    ${kind}: ${length}`);
  return lines.toSorted().join('');
}

/** Returns the folder, which is a new temporary one unless `wanted` names it. */
export async function saveEvidence({ cluster, history, record }, wanted) {
  const folder = wanted ?? (await mkdtemp(join(tmpdir(), 'tidegate-chaos-')));
  await mkdir(folder, { recursive: true });
  await writeFile(join(folder, 'record.json'), JSON.stringify({ ...record, ...history }));
  for (const { name, server } of Object.values(cluster?.nodes ?? {})) {
    await writeFile(join(folder, `${name}.log`), server.log);
  }
  return folder;
}
