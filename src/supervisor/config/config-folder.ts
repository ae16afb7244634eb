import { lstat, readFile, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { z } from 'zod';
import { conflict } from '../../domain/errors.js';
import { sha256 } from '../../domain/hash.js';
import { draftOf, syncToDisk, unlessMissing, writeAtomically } from '../files.js';
import type { Settings } from '../settings.js';
import type { StateDirectory } from '../state.js';
import type { Layout } from './layout.js';
import { captureLocal, localSchema, readLocal, returnLocal } from './local.js';
import type { OfferedFile } from './offer.js';

const RECORD = 'applied.json';

const recordSchema = z.object({
  configPath: z.string(),
  /** Of the last good offer, as hex. Null before the first. */
  hash: z.hex().nullable(),
  files: z.array(z.object({ name: z.string(), body: z.base64() })),
  local: localSchema.nullable(),
  /** The files of a switch that has begun and is not known to be good. */
  pending: z.array(z.object({ name: z.string(), sha256: z.string() })),
});
type Applied = z.infer<typeof recordSchema>;

/**
 * The files beside `--config-path`, and which of them are ours. Every switch is written down before
 * it begins, and counts only once it is committed, so `restore` can undo one from any point.
 */
export class ConfigFolder {
  readonly path: string;
  private readonly mainName: string;

  private constructor(
    private readonly settings: Settings,
    private readonly state: StateDirectory,
    private record: Applied,
  ) {
    this.path = dirname(settings.configPath);
    this.mainName = basename(settings.configPath);
  }

  static async open(settings: Settings, state: StateDirectory): Promise<ConfigFolder> {
    const { configPath } = settings;
    const blank = { configPath, hash: null, files: [], local: null, pending: [] };
    const record = (await state.read(RECORD, recordSchema)) ?? blank;
    if (record.configPath !== configPath && record.files.length + record.pending.length > 0) {
      throw conflict(
        'config_path_changed',
        `${state.path} keeps a config for ${record.configPath}, not for ${configPath}.`,
        `Pass that --config-path, or remove ${RECORD} there to start without a last good config.`,
      );
    }
    return new ConfigFolder(settings, state, { ...record, configPath });
  }

  get goodHash(): Buffer | undefined {
    return this.record.hash === null ? undefined : Buffer.from(this.record.hash, 'hex');
  }

  get goodFiles(): OfferedFile[] {
    return this.record.files.map(({ name, body }) => ({ name, body: Buffer.from(body, 'base64') }));
  }

  owns(name: string): boolean {
    return has(this.record.files, name);
  }

  /** What the agent would run on with these files in place. No files means nothing to run. */
  async layoutOf(files: OfferedFile[]): Promise<Layout> {
    const { configPath: main, extraConfigs } = this.settings;
    const own = files.map(({ name, body }) => ({ path: join(this.path, name), body }));
    const local = has(files, this.mainName) ? undefined : await this.localBody();
    if (local?.length) own.unshift({ path: main, body: local });
    if (own.length === 0) return { main, files: [] };
    const extras = extraConfigs.map(async (path) => ({ path, body: await readFile(path) }));
    return { main, files: [...(await Promise.all(extras)), ...own] };
  }

  async assertWritable(files: OfferedFile[]): Promise<void> {
    if (this.record.pending.length > 0) await this.restore();
    for (const { name } of files) {
      if (name === this.mainName || this.owns(name)) continue;
      if (!(await unlessMissing(lstat(join(this.path, name))))) continue;
      throw new Error(
        `The host has a file of its own named "${name}". ` +
          'Give that entry another key, or remove the file from the host.',
      );
    }
  }

  async switchTo(files: OfferedFile[]): Promise<void> {
    // Again, since a validation may have taken its time.
    await this.assertWritable(files);
    const takesOver = has(files, this.mainName) && !this.owns(this.mainName);
    await this.save({
      local: takesOver ? await captureLocal(this.settings.configPath) : this.record.local,
      pending: files.map(({ name, body }) => ({ name, sha256: sha256(body) })),
    });
    for (const file of files) await this.put(file);
    for (const { name } of this.record.files) {
      if (!has(files, name)) await this.giveUp(name);
    }
  }

  commit(hash: Buffer, files: OfferedFile[]): Promise<void> {
    return this.save({
      hash: hash.toString('hex'),
      files: files.map(({ name, body }) => ({ name, body: body.toString('base64') })),
      local: has(files, this.mainName) ? this.record.local : null,
      pending: [],
    });
  }

  /** Puts the last good config in place. */
  async restore(): Promise<void> {
    const { files, pending, local } = this.record;
    for (const file of this.goodFiles) {
      const wasWritten = await this.put(file);
      if (wasWritten && pending.length === 0) {
        this.settings.log.warn(`${file.name} was changed on the host, and is now put back.`);
      }
    }
    for (const { name, sha256: digest } of pending.filter(({ name }) => !this.owns(name))) {
      // The switch may never have reached this name, and then what is there is the host's.
      const body = await unlessMissing(readFile(join(this.path, name)));
      if (body && sha256(body) === digest) await this.giveUp(name);
    }
    for (const { name } of [...files, ...pending]) {
      await rm(draftOf(join(this.path, name)), { force: true });
    }
    if (pending.length === 0) return;
    await this.save({ pending: [], local: this.owns(this.mainName) ? local : null });
  }

  private localBody(): Promise<Buffer | undefined> {
    const { configPath } = this.settings;
    if (this.owns(this.mainName)) return readLocal(configPath, this.record.local);
    return unlessMissing(readFile(configPath));
  }

  /** False if the file was in place already. */
  private async put({ name, body }: OfferedFile): Promise<boolean> {
    const path = join(this.path, name);
    const isFile = (await unlessMissing(lstat(path)))?.isFile();
    if (isFile && body.equals(await readFile(path))) return false;
    await writeAtomically(path, body);
    return true;
  }

  private async giveUp(name: string): Promise<void> {
    const path = join(this.path, name);
    if (name === this.mainName) await returnLocal(path, this.record.local);
    else await rm(path, { force: true });
    await syncToDisk(this.path);
  }

  private async save(changes: Partial<Applied>): Promise<void> {
    const record = { ...this.record, ...changes };
    await this.state.write(RECORD, record);
    this.record = record;
  }
}

function has(files: { name: string }[], name: string): boolean {
  return files.some((file) => file.name === name);
}
