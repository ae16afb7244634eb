import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFailed, onTestFinished } from 'vitest';
import { BINARY } from './stack.js';
import { until } from './until.js';

/** Runs `tidegate updater` until the test ends. `flags` are named without their dashes. */
export function startUpdater(folder, { token = 'a-token', env = {}, ...flags }) {
  const tokenFile = join(folder, 'token');
  writeFileSync(tokenFile, token);
  const all = { 'token-file': tokenFile, 'state-dir': join(folder, 'updater-state'), ...flags };
  const args = Object.entries(all).map(([name, value]) => `--${name}=${value}`);
  const child = spawn(process.execPath, [BINARY, 'updater', ...args], {
    env: { ...process.env, no_proxy: '*', ...env },
    stdio: ['ignore', 'ignore', 'pipe'],
  });

  const updater = {
    child,
    log: '',
    /** Gives the exit code, or the signal's name. */
    ended: once(child, 'close').then(([code, signal]) => signal ?? code),
    says: (text) => until(() => updater.log.includes(text)),
    stop(signal = 'SIGTERM') {
      child.kill(signal);
      return updater.ended;
    },
  };
  child.stderr.setEncoding('utf8').on('data', (text) => (updater.log += text));
  onTestFailed(() => console.error(updater.log.slice(-2000)));
  onTestFinished(() => updater.stop('SIGKILL'));
  return updater;
}

/** The final status of an offer, if the loopback OpAMP server has heard one. */
export function outcomeOf(server, offer) {
  return server
    .reported('packageStatuses')
    .filter(({ hash }) => hash.equals(offer.hash))
    .map(({ packages }) => packages[0])
    .find(({ status }) => status === 'installed' || status === 'failed');
}

/** Repeats the offer, as a server does, until it has a final status or `giveUp` says so. */
export function offerUntilEnd(server, offer, giveUp = () => false) {
  return until(() => {
    const outcome = outcomeOf(server, offer) ?? giveUp();
    server.replies = outcome ? [] : [{ packages: offer }];
    return outcome;
  });
}
