import { basename } from 'node:path';
import { messageOf } from '../domain/errors.js';
import type { Package } from '../opamp/messages.js';
import type { Agent } from './agent.js';
import type { Build } from './build.js';
import { validate } from './config/validate.js';
import type { Host } from './host.js';
import type { InstallContext } from './packages/installs.js';
import { sameVersion } from './packages/versions.js';
import { quoting } from './process/last-words.js';

/** What upstream's distributions call the program in their archives. */
const USUAL_NAMES = ['otelcol-contrib', 'otelcol', 'otelcol-k8s', 'otelcol-otlp'];

interface Context extends InstallContext {
  /** Runs a job while nothing else changes the agent. */
  inTurn: <Result>(job: () => Promise<Result>) => Promise<Result>;
}

/** Resolves once the offered version runs. Rejects with the cause, once the old one runs again. */
export async function installPackage(
  host: Host,
  agent: Agent,
  { version, file }: Package,
  { signal, progress, inTurn }: Context,
): Promise<void> {
  const { binaries, settings } = host;
  const switchTo = (build: Build): Promise<void> => {
    signal.throwIfAborted();
    progress('installing');
    return switchBinary(host, agent, build);
  };

  const wasAtHand = await inTurn(async () => {
    const { build, condition } = agent.standing;
    if (condition.kind !== 'down' && sameVersion(build?.version, version)) return true;
    const kept = await binaries.find(version);
    if (kept) await switchTo(kept);
    return kept !== undefined;
  });
  if (wasAtHand) return;
  if (!file) {
    throw new Error(
      `This host has no copy of version ${version}, and the offer names no file. ` +
        'Roll that version out from a place that serves it.',
    );
  }

  progress('downloading');
  const into = await binaries.newFolder();
  try {
    // Loaded on demand, which spares every host the memory of an HTTP client and of tar.
    const { obtainBinary } = await import('./packages/obtain.js');
    // Out of turn, so that a slow download holds up no config and no rollback.
    const names = [...new Set([basename(settings.binary), ...USUAL_NAMES])];
    const trust = { publicKey: settings.packageKey, ca: settings.connection.ca };
    const path = await obtainBinary(file, { into, names, signal, ...trust });
    const build = await binaries.describe(path);
    assertVersion(build, version);
    await inTurn(() => switchTo(build));
  } finally {
    await binaries.discard(into);
  }
}

function assertVersion({ version, fault }: Build, offered: string): void {
  if (sameVersion(version, offered)) return;
  const remedy = 'Check that the package is of that version, and for this OS and architecture.';
  if (version !== undefined) {
    throw new Error(`The new binary reports version ${version}, not ${offered}. ${remedy}`);
  }
  const cause = quoting(`The new binary does not report version ${offered}`, fault ?? '');
  throw new Error(`${cause}\n${remedy}`);
}

/** The state directory names the old binary until the new one is up, so a crash returns to it. */
async function switchBinary(host: Host, agent: Agent, build: Build): Promise<void> {
  const { folder, binaries } = host;
  await folder.restore();
  const layout = await folder.layoutOf(folder.goodFiles);
  try {
    await validate(host, build.path, layout);
  } catch (cause) {
    throw failure(host, 'The new binary refuses the running config', cause);
  }
  try {
    await agent.start(build, layout);
    await binaries.adopt(build.path);
  } catch (cause) {
    await agent.restart();
    throw failure(host, 'The new binary did not come up, so the old one is back', cause);
  }
}

function failure({ signal }: Host, sentence: string, cause: unknown): Error {
  // A shutdown is no verdict on the package, and the server will offer it again.
  signal.throwIfAborted();
  return new Error(quoting(sentence, messageOf(cause)), { cause });
}
