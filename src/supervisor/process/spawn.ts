import { spawn, type ChildProcess, type ChildProcessByStdio } from 'node:child_process';
import { once } from 'node:events';
import type { Readable, Writable } from 'node:stream';

export const SHELL = '/bin/sh';
/** If the supervisor dies before it has written the line, the agent never starts. */
const GATE = 'read -r _ && exec "$@" </dev/null';
/** A Go program dies of writing to a closed pipe, so this reads on when the supervisor is gone. */
const RELAY = 'trap "" HUP INT TERM; command -p cat; command -p cat >/dev/null';

export interface Launch {
  binary: string;
  args: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
}

export interface HeldProcess {
  child: ChildProcess;
  pid: number;
  stdout: Readable;
  stderr: Readable;
  /** Lets it become the agent, under the same pid. */
  release(): void;
}

/** Starts a process that waits, so that its pid can be on disk before an agent runs under it. */
export async function spawnHeld({ binary, args, cwd, env }: Launch): Promise<HeldProcess> {
  const relays: Relay[] = [];
  try {
    const out = await startRelay(relays);
    const errors = await startRelay(relays);
    const child = spawn(SHELL, ['-c', GATE, 'tidegate', binary, ...args], {
      cwd,
      env,
      detached: true,
      stdio: ['pipe', out.stdin, errors.stdin],
    });
    await once(child, 'spawn');
    // If it is gone already, its exit tells.
    child.stdin.on('error', () => {});
    const release = (): void => void child.stdin.end('\n');
    return { child, pid: child.pid!, stdout: out.stdout, stderr: errors.stdout, release };
  } finally {
    // The agent now holds the only writing ends, so each relay ends when it does.
    for (const relay of relays) relay.stdin.destroy();
  }
}

type Relay = ChildProcessByStdio<Writable, Readable, null>;

async function startRelay(started: Relay[]): Promise<Relay> {
  const relay = spawn(SHELL, ['-c', RELAY], {
    env: {},
    detached: true,
    stdio: ['pipe', 'pipe', 'ignore'],
  });
  await once(relay, 'spawn');
  relay.unref();
  started.push(relay);
  return relay;
}
