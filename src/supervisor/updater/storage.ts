import { constants } from 'node:fs';
import { lstat, open } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { parse } from 'yaml';
import { UUID_SHAPE } from '../../domain/agent/id.js';
import { uidToText } from '../../opamp/uid.js';
import { lastWords } from '../process/last-words.js';

// The upstream supervisor's names for the files in its storage directory.
const STATE_FILE = 'persistent_state.yaml';
const CONFIG_FILE = 'effective.yaml';
const LOG_FILE = 'agent.log';

const REWRITE_MS = 100;
const STATE_BYTES = 1024 * 1024;
const LOG_BYTES = 64 * 1024;

export interface User {
  uid: number;
  gid: number;
}

/** As lower-case UUID text. Rejects with why it is not known. */
export async function readCollectorUid(storage: string): Promise<string> {
  const path = join(storage, STATE_FILE);
  try {
    return await readUid(path);
  } catch {
    // The supervisor rewrites the file in place, so it is empty for a moment.
    await delay(REWRITE_MS);
    return readUid(path);
  }
}

async function readUid(path: string): Promise<string> {
  const text = await readEnd(path, STATE_BYTES).catch((error: unknown) => {
    throw unreadable(path, error);
  });
  const id = instanceIdIn(text);
  // Early supervisors stored a ULID.
  const uid = UUID_SHAPE.test(id) ? id.toLowerCase() : uidToText(Buffer.from(id));
  if (uid) return uid;
  throw new Error(`${path} holds no instance_id. Restart the supervisor, which writes it.`);
}

/** The merged config on which the supervisor starts its collector, and who wrote it. */
export async function findConfig(storage: string): Promise<{ path: string; owner: User }> {
  const path = join(storage, CONFIG_FILE);
  const { uid, gid } = await lstat(path).catch((error: unknown) => {
    throw unreadable(`The supervisor's ${CONFIG_FILE}`, error);
  });
  return { path, owner: { uid, gid } };
}

/** Empty if the supervisor passes the collector's output through. */
export async function collectorsLastWords(storage: string): Promise<string> {
  return lastWords(await readEnd(join(storage, LOG_FILE), LOG_BYTES).catch(() => ''), [storage]);
}

function instanceIdIn(text: string): string {
  try {
    const state = parse(text, { schema: 'failsafe', logLevel: 'error' }) as Record<string, unknown>;
    return typeof state.instance_id === 'string' ? state.instance_id : '';
  } catch {
    return '';
  }
}

/** Follows no link: the updater may be root, and the folder belongs to someone who is not. */
async function readEnd(path: string, bytes: number): Promise<string> {
  const file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const { size } = await file.stat();
    const length = Math.min(size, bytes);
    const { buffer, bytesRead } = await file.read(Buffer.alloc(length), 0, length, size - length);
    return buffer.toString('utf8', 0, bytesRead);
  } finally {
    await file.close();
  }
}

function unreadable(file: string, error: unknown): Error {
  const { code } = error as NodeJS.ErrnoException;
  const remedy =
    code === 'ENOENT'
      ? 'Start the supervisor, and check that --supervisor-storage is its storage.directory.'
      : "Run the updater as root, or as the supervisor's user.";
  return new Error(`${file} cannot be read (${code}). ${remedy}`);
}
