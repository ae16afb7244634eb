import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { mkdir, mkdtemp, readdir } from 'node:fs/promises';
import { dirname, join, relative, sep } from 'node:path';
import { z } from 'zod';
import { removeTree } from '../system/files.js';
import { isExecutable } from '../system/tools.js';
import { inspect, stampOf, type Build } from './build.js';
import { syncToDisk, unlessMissing } from './files.js';
import { sameVersion } from './packages/versions.js';
import type { Settings } from './settings.js';
import type { StateDirectory } from './state.js';

const RECORD = 'installed.json';

/** Paths are relative to `binaries/`, where each install has a folder. */
const recordSchema = z.object({
  /** Null while `--binary` is in use. */
  current: z.string().nullable(),
  previous: z.string().nullable(),
  /** Of `--binary`, when `current` was installed. */
  hostSha256: z.string().nullable(),
});
type Installed = z.infer<typeof recordSchema>;

/** Chooses between `--binary`, which it never writes, and the binaries that were installed. */
export class Binaries {
  private readonly root: string;
  private readonly builds = new Map<string, Build>();
  private hostFile: { stamp: string; sha256: string } | undefined;

  private constructor(
    private readonly settings: Settings,
    private readonly state: StateDirectory,
    private readonly signal: AbortSignal,
    private record: Installed,
  ) {
    this.root = join(state.path, 'binaries');
  }

  static async open(
    settings: Settings,
    state: StateDirectory,
    signal: AbortSignal,
  ): Promise<Binaries> {
    const blank = { current: null, previous: null, hostSha256: null };
    return new Binaries(settings, state, signal, (await state.read(RECORD, recordSchema)) ?? blank);
  }

  /** The one for the agent's next start. */
  async choose(): Promise<Build> {
    const { current, hostSha256 } = this.record;
    if (current === null) return this.describe(this.settings.binary);
    const path = join(this.root, current);
    const hostNow = await this.digestOfHost();
    const hostHasChanged = hostNow !== null && hostNow !== hostSha256;
    if (!hostHasChanged && isExecutable(path)) return this.describe(path);

    const cause = hostHasChanged ? 'it has changed' : 'the installed binary is gone';
    this.settings.log.step(`returning to ${this.settings.binary}, since ${cause}`);
    await this.adopt(this.settings.binary);
    return this.describe(this.settings.binary);
  }

  /** A binary of that version that needs no download. */
  async find(version: string): Promise<Build | undefined> {
    const kept = this.kept().map((file) => join(this.root, file));
    for (const path of [...kept, this.settings.binary].filter(isExecutable)) {
      const build = await this.describe(path);
      if (sameVersion(build.version, version)) return build;
    }
    return undefined;
  }

  async describe(path: string): Promise<Build> {
    const known = this.builds.get(path);
    const isTrusted = performance.now() < (known?.doubtfulAt ?? Infinity);
    if (isTrusted && known?.stamp === (await stampOf(path))) return known;
    const build = await inspect(path, this.settings, this.signal);
    this.builds.set(path, build);
    return build;
  }

  /** An empty folder to download into. */
  async newFolder(): Promise<string> {
    await mkdir(this.root, { recursive: true, mode: 0o700 });
    return mkdtemp(join(this.root, 'install-'));
  }

  /** Makes `path` the one in use from now on, and keeps the one before it. */
  async adopt(path: string): Promise<void> {
    const before = this.kept();
    const current = path === this.settings.binary ? null : relative(this.root, path);
    if (current !== null) {
      for (const each of [path, dirname(path), this.root]) await syncToDisk(each);
    }
    const previous = before.find((file) => file !== current) ?? null;
    const record = { current, previous, hostSha256: await this.digestOfHost() };
    await this.state.write(RECORD, record);
    this.record = record;
    for (const file of before) await this.discard(join(this.root, folderOf(file)));
  }

  /** Removes an install's folder, unless its binary is kept. What stays, `prune` gets later. */
  async discard(folder: string): Promise<void> {
    if (this.kept().some((file) => join(this.root, folderOf(file)) === folder)) return;
    for (const path of this.builds.keys()) {
      if (path.startsWith(folder + sep)) this.builds.delete(path);
    }
    await removeTree(folder).catch(() => {});
  }

  /** Removes what interrupted installs have left. Only while none is under way. */
  async prune(): Promise<void> {
    for (const name of (await unlessMissing(readdir(this.root))) ?? []) {
      await this.discard(join(this.root, name));
    }
  }

  private kept(): string[] {
    return [this.record.current, this.record.previous].filter((file) => file !== null);
  }

  /** By content, so that a copy of the same file over it undoes no install. */
  private async digestOfHost(): Promise<string | null> {
    const { binary } = this.settings;
    if (!isExecutable(binary)) return null;
    const stamp = await stampOf(binary);
    if (this.hostFile?.stamp !== stamp) {
      const hash = createHash('sha256');
      for await (const chunk of createReadStream(binary)) hash.update(chunk as Buffer);
      this.hostFile = { stamp, sha256: hash.digest('hex') };
    }
    return this.hostFile.sha256;
  }
}

function folderOf(file: string): string {
  return file.split(sep)[0]!;
}
