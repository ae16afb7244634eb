import { randomUUID } from 'node:crypto';
import { constants } from 'node:fs';
import { copyFile, mkdir, mkdtemp, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { removeTree } from '../../system/files.js';
import { syncToDisk } from '../files.js';
import type { StateDirectory } from '../state.js';

const RECORD = 'updater.json';

/** A copy of a binary, by its name in `kept/`. */
const keptSchema = z.object({ file: z.string().regex(/^[\w-]+$/), version: z.string().optional() });

const switchSchema = z.object({
  /** The offer's hash, as hex. */
  offer: z.string(),
  version: z.string(),
  outgoing: keptSchema,
  /** The collector that ran before. */
  process: z.object({ pid: z.number(), life: z.string() }).optional(),
  /** Why it is being undone, once it is. */
  error: z.string().optional(),
});

/** Part of the state directory's format, whose version `identity.json` holds. */
const recordSchema = z.object({
  previous: keptSchema.optional(),
  /** Written before the binary is replaced, and removed once a collector's fate is known. */
  unfinished: switchSchema.optional(),
  /** Of the last switch, so that the same offer does not take the collector down twice. */
  failure: z.object({ offer: z.string(), error: z.string() }).optional(),
});

export type Kept = z.infer<typeof keptSchema>;
export type Switch = z.infer<typeof switchSchema>;
type Entries = z.infer<typeof recordSchema>;

/** What the updater remembers. A file counts only once the record, replaced whole, names it. */
export class Journal {
  private constructor(
    private readonly state: StateDirectory,
    private readonly folder: string,
    private current: Entries,
  ) {}

  static async open(state: StateDirectory): Promise<Journal> {
    const folder = join(state.path, 'kept');
    await mkdir(folder, { recursive: true, mode: 0o700 });
    return new Journal(state, folder, (await state.read(RECORD, recordSchema)) ?? {});
  }

  get entries(): Readonly<Entries> {
    return this.current;
  }

  async update(changes: Entries): Promise<void> {
    const entries = { ...this.current, ...changes };
    await this.state.write(RECORD, entries);
    this.current = entries;
  }

  async keep(binary: string, version: string | undefined): Promise<Kept> {
    const kept = { file: randomUUID(), version };
    await copyFile(binary, this.pathOf(kept), constants.COPYFILE_FICLONE);
    await syncToDisk(this.pathOf(kept));
    await syncToDisk(this.folder);
    return kept;
  }

  pathOf({ file }: Kept): string {
    return join(this.folder, file);
  }

  /** An empty folder, which lasts until the next `sweep`. */
  scratch(): Promise<string> {
    return mkdtemp(join(this.folder, 'download-'));
  }

  /** Removes all that the record does not name. */
  async sweep(): Promise<void> {
    const named = [this.current.previous?.file, this.current.unfinished?.outgoing.file];
    for (const name of await readdir(this.folder)) {
      if (!named.includes(name)) await removeTree(join(this.folder, name));
    }
  }
}
