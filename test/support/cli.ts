import { spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { signal } from '../../src/system/processes.js';
import { aFolder } from '../unit/embedded/support.js';
import { BINARY } from './stack.js';
import { eventually } from './until.js';

// What would point a command at the servers of whoever runs the tests, or at this checkout.
const INHERITED = /^(TIDEGATE_(URL|TOKEN|DATA_DIR|DEBUG)|DATABASE_URL|TEMPORAL_ADDRESS|INIT_CWD)$/;

/**
 * A user's shell in an empty folder, without a saved login or a `dev` to find. A command line is
 * text that is split at spaces, or a list of words.
 */
export function aShell({ env = {}, launcher = [process.execPath, BINARY] } = {}) {
  const folder = aFolder();
  const home = { XDG_CONFIG_HOME: join(folder, 'config'), XDG_STATE_HOME: join(folder, 'state') };
  const outer = Object.entries(process.env).filter(([name]) => !INHERITED.test(name));

  const shell = {
    folder,
    env: { ...Object.fromEntries(outer), ...home, ...env },
    write: (name, content) => writeFileSync(join(folder, name), content),
    start(line, options = {}) {
      const words = Array.isArray(line) ? line : line.split(' ');
      return startJob([...(options.launcher ?? launcher), ...words], {
        cwd: folder,
        ...options,
        env: { ...shell.env, ...options.env },
      });
    },
    /** Gives the exit code and both outputs. */
    run: (line, options) => shell.start(line, options).ended,
    /** Gives the standard output of a command that must succeed. */
    async output(line, options) {
      const { code, stdout, stderr } = await shell.run(line, options);
      expect(code, stderr).toBe(0);
      return stdout;
    },
    json: async (line, options) => JSON.parse(await shell.output(`${line} --json`, options)),
  };
  return shell;
}

/** A shell whose commands go to the stack, as the user of this API client. */
export function aShellFor(api) {
  return aShell({ env: { TIDEGATE_URL: api.origin, TIDEGATE_TOKEN: api.token } });
}

/** In a process group of its own, as a terminal would run it. */
function startJob([file, ...args], { cwd, env, input = '' }) {
  const child = spawn(file, args, { cwd, env, detached: true });
  child.stdin.on('error', () => {}).end(input);
  const job = {
    child,
    stdout: '',
    stderr: '',
    code: undefined,
    ended: new Promise((resolve) => {
      child.on('close', (code) => {
        job.code = code;
        resolve({ code, stdout: job.stdout, stderr: job.stderr });
      });
    }),
    says: (text) => eventually(() => expect(job.stderr + job.stdout).toContain(text)),
    pressCtrlC() {
      if (job.code === undefined) signal(-child.pid, 'SIGINT');
      return job.ended;
    },
  };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => (job[name] += text));
  }
  onTestFinished(async () => {
    await job.pressCtrlC();
  });
  return job;
}

/** A table as one object per row, by heading. */
export function rowsOf(table) {
  const [headings, ...rows] = table
    .trimEnd()
    .split('\n')
    .map((line) => line.split(/ {2,}/));
  return rows.map((cells) => Object.fromEntries(headings.map((name, at) => [name, cells[at]])));
}
