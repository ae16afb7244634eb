// Rounds of work under faults, each followed by the checks. See docs/faults.md.
import { setMaxListeners } from 'node:events';
import { aborted, shutdownSignal } from '../src/cli/shutdown.js';
import { checkAll } from './checks/index.js';
import { startCluster } from './cluster.js';
import { readOptions } from './options.js';
import { readRecord } from './record.js';
import { printSummary, printVerdicts, saveEvidence } from './report.js';
import { inTime, playRound, untilConverged } from './round.js';
import { say } from './say.js';
import { newHistory, setScene } from './scene.js';

const STEP_PATIENCE_MS = 300_000;
const EXIT = { held: 0, broken: 1, interrupted: 130 };

const options = readOptions();
const { seed, rounds, faults, agents } = options;
const replay = `npm run chaos -- --seed ${seed} --rounds ${rounds} --faults ${faults} --agents ${agents}`;
const interruption = shutdownSignal();
const ending = new AbortController();
// Each planned fault listens for it.
setMaxListeners(0, ending.signal);
const run = { seed, history: newHistory(), standings: new Map(), signal: ending.signal };
const undoings = [];

console.log(replay);
const starting = startCluster((undo) => undoings.unshift(undo));
const outcome = await Promise.race([
  playAll().catch(reportError),
  aborted(interruption).then(() => 'interrupted'),
]);
try {
  ending.abort();
  if (outcome === 'broken' || options.evidence) {
    console.log(`→ The record and the logs are in ${await saveEvidence(run, options.evidence)}`);
  }
  if (outcome === 'broken') console.log(`→ Play the same plan again with: ${replay}`);
} finally {
  // What is still starting could otherwise outlive this process.
  await starting.catch(() => undefined);
  for (const undo of undoings) await undo();
}
process.exit(EXIT[outcome]);

async function playAll() {
  run.cluster = await starting;
  say(`connecting ${agents} agents`);
  await inTime(setScene(run, agents), STEP_PATIENCE_MS, () => 'The agents did not connect.');
  await untilConverged(run);

  let isBroken = false;
  for (let round = 1; round <= rounds && !isBroken; round++) {
    say(`round ${round} of ${rounds}`);
    await playRound(run, round, options);
    run.record = await inTime(readRecord(run), STEP_PATIENCE_MS, () => 'The API did not answer.');
    const verdicts = checkAll(run.record);
    printVerdicts(verdicts);
    isBroken = verdicts.some(({ breaches }) => breaches.length > 0);
    const { seq, hash } = run.record.stored.audit.at(-1);
    run.history.auditHeads.push({ seq, hash });
  }
  printSummary(run.record);
  return isBroken ? 'broken' : 'held';
}

function reportError(error) {
  if (!interruption.aborted) console.log(`✗ ${error.message}`);
  return 'broken';
}
