import { mkdir, readdir, symlink, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { removeTree } from '../../system/files.js';
import { messageOf } from '../../domain/errors.js';
import type { ConfigSet } from '../adapters/adapter.js';
import type { Host } from '../host.js';
import { askerOf } from '../process/ask.js';
import { lastWords } from '../process/last-words.js';
import type { ConfigFolder } from './config-folder.js';
import type { Layout } from './layout.js';

/** Has `binary` check a private copy of the files. Rejects with the validator's words. */
export async function validate(host: Host, binary: string, layout: Layout): Promise<void> {
  if (layout.files.length === 0) return;
  const { settings, folder, signal } = host;
  const { adapter, agentArgs, env, validateMs: timeoutMs } = settings;
  const stage = join(settings.stateDir, 'staging');
  await removeTree(stage);
  try {
    const config = await fillStage(stage, layout, folder);
    await adapter.validate(
      config,
      askerOf(binary, { cwd: stage, env, timeoutMs, signal }),
      agentArgs,
    );
  } catch (cause) {
    throw new Error(lastWords(messageOf(cause), [stage, folder.path]), { cause });
  } finally {
    await removeTree(stage);
  }
}

/** The stage looks as the folder will, so that relative includes find what they will find then. */
async function fillStage(stage: string, layout: Layout, folder: ConfigFolder): Promise<ConfigSet> {
  const staged = (path: string): string =>
    dirname(path) === folder.path ? join(stage, basename(path)) : path;
  const copies = new Map(layout.files.map(({ path, body }) => [staged(path), body]));

  await mkdir(stage, { mode: 0o700 });
  for (const [path, body] of copies) {
    if (dirname(path) === stage) await writeFile(path, body, { mode: 0o600 });
  }
  for (const name of await readdir(folder.path)) {
    const link = join(stage, name);
    if (!copies.has(link) && !folder.owns(name)) await symlink(join(folder.path, name), link);
  }
  return { main: staged(layout.main), files: [...copies.keys()] };
}
