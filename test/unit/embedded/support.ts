import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect, onTestFinished } from 'vitest';
import { birthOf, signal } from '../../../src/system/processes.js';

/** A 0700 directory with a space in its name, removed after the test. */
export function aFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'tidegate test ')));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

export function aScript(folder, name, body) {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, name), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
}

export async function occupy(port) {
  const server = createServer((socket) => socket.destroy()).listen(port, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
}

/** Runs code in another Node process, with one embedded module as `subject`. */
export function aProcessUsing(module, code) {
  const url = new URL(`../../../src/dev/embedded/${module}.ts`, import.meta.url);
  const script = `import * as subject from '${url}'; ${code}; setInterval(() => {}, 1000);`;
  const child = spawn(process.execPath, ['--import=tsx', '--input-type=module', '-e', script], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const exited = once(child, 'exit');
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const kill = async () => {
    child.kill('SIGKILL');
    await exited;
  };
  onTestFinished(kill);
  return { pid: child.pid, kill, nextLine: async () => (await lines.next()).value };
}

/** An unrelated process, such as one that was given a dead server's pid. */
export function aBystander() {
  const child = spawn(process.execPath, ['-e', 'setInterval(() => {}, 1000)'], { stdio: 'ignore' });
  onTestFinished(() => void child.kill('SIGKILL'));
  return child.pid;
}

export function childrenOf(parent) {
  const table = execFileSync('ps', ['-axww', '-o', 'pid=,ppid=,command='], { encoding: 'utf8' });
  return [...table.matchAll(/^ *(\d+) +(\d+) +(.*)/gm)]
    .filter(([, , ppid]) => Number(ppid) === parent)
    .map(([, pid, , command]) => ({ pid: Number(pid), command }));
}

/** Kills a parent and its watchdogs, so that its servers live on. */
export async function orphanServersOf(parent) {
  for (const { pid, command } of childrenOf(parent.pid)) {
    if (command.includes('tidegate-watchdog')) signal(pid, 'SIGKILL');
  }
  await parent.kill();
}

export async function stillRunning(pids) {
  const births = await Promise.all(pids.map(birthOf));
  return pids.filter((_, index) => births[index] !== null);
}

export function untilGone(pids) {
  return expect.poll(() => stillRunning(pids), { timeout: 20_000 }).toEqual([]);
}
