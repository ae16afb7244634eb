import { mkdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { tryLock } from '../system/lock.js';
import { UUID_SHAPE } from '../domain/agent/id.js';
import { conflict, DomainError, invalid, messageOf } from '../domain/errors.js';
import { newUid, uidFromText, uidToText } from '../opamp/uid.js';
import { unlessMissing, writeAtomically } from './files.js';
import { Lane } from './lane.js';

/** Of the whole directory. Raise it only for a change that an earlier release would misread. */
const FORMAT = 1;
const IDENTITY = 'identity.json';

const formatSchema = z.object({ format: z.number() });
const identitySchema = z.object({ uid: z.string().regex(UUID_SHAPE) });

/** What outlives a supervisor: JSON records, each replaced whole, under one lock. */
export class StateDirectory {
  private readonly writes = new Lane();

  private constructor(
    readonly path: string,
    private readonly lock: { release(): Promise<void> },
  ) {}

  /** Takes over the lock of a process that was killed. */
  static async open(path: string): Promise<StateDirectory> {
    const state = new StateDirectory(path, await lockDirectory(path));
    try {
      await state.assertKnownFormat();
    } catch (error) {
      await state.close();
      throw error;
    }
    return state;
  }

  /** Makes one on the first call. */
  async uid(): Promise<Buffer> {
    const identity = await this.read(IDENTITY, identitySchema);
    if (identity) return uidFromText(identity.uid);
    const uid = newUid();
    await this.saveUid(uid);
    return uid;
  }

  saveUid(uid: Buffer): Promise<void> {
    return this.write(IDENTITY, { format: FORMAT, uid: uidToText(uid) });
  }

  async read<Value>(name: string, schema: z.ZodType<Value>): Promise<Value | undefined> {
    const path = join(this.path, name);
    const text = await unlessMissing(readFile(path, 'utf8'));
    if (text === undefined) return undefined;
    try {
      return schema.parse(JSON.parse(text));
    } catch {
      const remedy = 'Restore it from a backup, or remove it to start without it.';
      throw invalid('state_damaged', `${path} is damaged.`, remedy);
    }
  }

  write(name: string, value: unknown): Promise<void> {
    const text = `${JSON.stringify(value, null, 2)}\n`;
    return this.writes.run(() => writeAtomically(join(this.path, name), text));
  }

  close(): Promise<void> {
    return this.writes.run(() => this.lock.release());
  }

  private async assertKnownFormat(): Promise<void> {
    const format = (await this.read(IDENTITY, formatSchema))?.format ?? FORMAT;
    if (format <= FORMAT) return;
    throw conflict(
      'state_too_new',
      `A later release of Tidegate wrote ${this.path}, in format ${format}.`,
      'Run that release, or pass another --state-dir.',
    );
  }
}

async function lockDirectory(path: string): Promise<{ release(): Promise<void> }> {
  try {
    await mkdir(path, { recursive: true, mode: 0o700 });
    const outcome = await tryLock(join(path, 'lock'));
    if ('release' in outcome) return outcome;
    throw conflict(
      'state_dir_in_use',
      `Another Tidegate process (pid ${outcome.ownerPid}) is using ${path}.`,
      'Stop it, or give each agent its own --state-dir.',
    );
  } catch (error) {
    if (error instanceof DomainError) throw error;
    const remedy = 'Pass a --state-dir that this user can write to.';
    throw invalid('state_dir_unusable', `Cannot use ${path} (${messageOf(error)}).`, remedy);
  }
}
