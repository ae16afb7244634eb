// Preloaded into a supervisor. From its first "applying" or "installing" line on, it counts each
// change to the disk and each new process, and sends itself SIGKILL before number KILL_AT.
import childProcess from 'node:child_process';
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';

const CHANGES = 'chmod chown mkdir mkdtemp open rename rm symlink writeFile'.split(' ');
let remaining = Number(process.env.KILL_AT);
let isArmed = false;

function before(owner, name, hook) {
  const original = owner[name];
  owner[name] = function (...args) {
    hook(...args);
    return original.apply(this, args);
  };
}

function count(_target, flags) {
  if (isArmed && flags !== 'r' && --remaining === 0) process.kill(process.pid, 'SIGKILL');
}

const handle = await fs.promises.open(process.execPath, 'r');
await handle.close();
before(Object.getPrototypeOf(handle), 'writeFile', count);
for (const name of CHANGES) before(fs.promises, name, count);
before(childProcess, 'spawn', count);
before(process.stderr, 'write', (text) => (isArmed ||= /^… (applying|installing)/.test(text)));
syncBuiltinESMExports();
