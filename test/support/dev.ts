import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { childrenOf } from '../unit/embedded/support.js';
import { apiClient } from './api.js';
import { eventually } from './until.js';

export const ANY_PORTS = ['--port', '0', '--opamp-port', '0'];

/** A start brings up four processes, and the demo also runs a wave. Other tests run meanwhile. */
export const START_PATIENCE_MS = 180_000;

/** Waits until a started `tidegate dev` has printed its welcome, and adds what dev.json holds. */
export async function whenReady(job, dataDir) {
  const hasSettled = () =>
    job.stdout.includes('Next, in another terminal') || job.code !== undefined;
  await eventually(() => expect(hasSettled(), job.stderr).toBe(true), {
    patienceMs: START_PATIENCE_MS,
  });
  expect(job.code, job.stderr).toBeUndefined();
  const file = join(dataDir, 'dev.json');
  const readInfo = () => JSON.parse(readFileSync(file, 'utf8'));
  const info = readInfo();
  return Object.assign(job, { file, info, readInfo, api: apiClient(info.apiUrl, info.adminToken) });
}

/** A process with all its descendants. */
export function familyOf(pid) {
  return [pid, ...childrenOf(pid).flatMap((child) => familyOf(child.pid))];
}
