import { homedir } from 'node:os';

/** A server that `tidegate dev` or a test depends on, whoever started it. */
export interface EmbeddedService {
  /** Which source it came from, with its version. */
  source: string;
  /** Null for a server that somebody else runs. */
  pid: number | null;
  /** Resolves when the process ends, for any reason. Never resolves for an outside server. */
  exited: Promise<void>;
  stop(): Promise<void>;
}

export interface StartOptions {
  /** Tidegate's data directory. Each service keeps a folder of its own below it. */
  dataDir: string;
  /** Read in place of `process.env`. Only a missing PATH or HOME is filled in. */
  env?: NodeJS.ProcessEnv;
  port?: number;
  /** For data that need not outlast a power cut. No commit then waits for the disk. */
  disposable?: boolean;
  /** Takes one line of progress at a time. */
  say?: (line: string) => void;
}

export interface Surroundings {
  env: NodeJS.ProcessEnv;
  say: (line: string) => void;
}

export const LOOPBACK = '127.0.0.1';

export function surroundingsOf({ env = process.env, say }: StartOptions): Surroundings {
  return {
    env: { ...env, PATH: env.PATH ?? process.env.PATH, HOME: env.HOME ?? homedir() },
    say: say ?? (() => {}),
  };
}

export function outsideService(source: string): EmbeddedService {
  return { source, pid: null, exited: new Promise(() => {}), stop: () => Promise.resolve() };
}

export function envWithout(env: NodeJS.ProcessEnv, names: RegExp): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !names.test(name)));
}
