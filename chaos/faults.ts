// Carries out planned faults, and mends each once its time is up.
import { setTimeout as delay } from 'node:timers/promises';
import { say } from './say.js';

/** What a process has just sent to Postgres when a fault with this cue strikes. */
const CUES = {
  lock: { pattern: /FOR (NO KEY )?UPDATE|advisory_xact_lock/, words: 'as it takes a lock' },
  ledger: { pattern: /FROM ledger l FOR UPDATE/, words: 'as it locks the ledger' },
  commit: { pattern: /COMMIT/, words: 'as it commits' },
};
const CUE_PATIENCE_MS = 4000;
/** As under an orchestrator, a process that takes longer to stop or to start is killed. */
const STOP_PATIENCE_MS = 30_000;
const START_PATIENCE_MS = 90_000;
const START_AGAIN_MS = 1000;

/** `strike` has done its harm by the time that it returns, so it can fall between two packets. */
const KINDS = {
  kill: { strike: ({ server }) => server.kill('SIGKILL'), mend: restart },
  terminate: { strike: terminate, mend: restart },
  'short freeze': { strike: signalling('SIGSTOP'), mend: signalling('SIGCONT') },
  'long freeze': { strike: signalling('SIGSTOP'), mend: signalling('SIGCONT') },
  reset: { strike: ({ link }) => link.cut(), mend: ({ link }) => link.mend() },
  stall: { strike: ({ link }) => link.stall(), mend: ({ link }) => link.mend() },
  'black hole': { strike: ({ link }) => link.blackHole(), mend: ({ link }) => link.mend() },
  crash: {
    strike: ({ cluster, service }) => cluster.killService(service),
    mend: ({ cluster, service }) => cluster.restartService(service),
  },
};

/** Resolves once all are mended. Faults overlap, but those of one target take turns. */
export async function inflictAll(run, faults) {
  const turns = new Map();
  const inflictions = faults.map(async (fault) => {
    await delay(fault.atMs, undefined, { signal: run.signal });
    const target = targetOf(fault);
    const turn = Promise.resolve(turns.get(target)).then(() => inflict(run, fault));
    turns.set(target, turn);
    await turn;
  });
  await Promise.all(inflictions);
}

async function inflict({ cluster, history, signal }, fault) {
  const { kind, service, cue, lastsMs } = fault;
  const node = cluster.nodes[fault.node];
  const target = { ...node, link: node?.links[service], cluster, service };
  const { strike, mend } = KINDS[kind];

  await onCue(node?.links.postgres, cue, (isOnCue) => {
    signal.throwIfAborted();
    if (node && !service && !node.server.isRunning) throw new Error(`${node.name} has crashed.`);
    history.faults.push({ ...fault, isOnCue, at: Date.now() });
    const when = isOnCue ? `, ${CUES[cue].words}` : '';
    const seconds = (lastsMs / 1000).toFixed(1);
    say(`fault ${history.faults.length}: ${kind} of ${targetOf(fault)} for ${seconds} s${when}`);
    return strike(target);
  });
  await delay(lastsMs, undefined, { signal });
  await mend(target, signal);
}

function targetOf({ node, service }) {
  return node && service ? `${node}'s link to ${service}` : (node ?? service);
}

/** Calls `act` when the cue passes over the link, or without it once patience runs out. */
function onCue(link, cue, act) {
  if (!cue) return act(false);
  return new Promise((resolve) => {
    const timer = setTimeout(go, CUE_PATIENCE_MS, false);
    const unwatch = link.watch((bytes) => CUES[cue].pattern.test(bytes.toString()) && go(true));

    function go(isOnCue) {
      clearTimeout(timer);
      unwatch();
      resolve((async () => act(isOnCue))());
    }
  });
}

function signalling(name) {
  return ({ server }) => process.kill(server.pid, name);
}

function terminate(node) {
  return orKilled(node, node.server.kill('SIGTERM'), STOP_PATIENCE_MS, 'stopped');
}

/** A process refuses to start while it cannot reach Postgres. */
async function restart(node, signal) {
  for (;;) {
    signal.throwIfAborted();
    try {
      return await orKilled(node, node.server.start(), START_PATIENCE_MS, 'started');
    } catch {
      await delay(START_AGAIN_MS);
    }
  }
}

function orKilled({ name, server }, waiting, patienceMs, verb) {
  const timer = setTimeout(() => {
    say(`${name} has not ${verb} within ${patienceMs / 1000} s, and is killed`);
    void server.kill('SIGKILL');
  }, patienceMs);
  return waiting.finally(() => clearTimeout(timer));
}
