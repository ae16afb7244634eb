import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { messageOf } from '../domain/errors.js';
import { Failure } from './errors.js';
import { printable } from './printable.js';
import { say } from './say.js';

/** Passes the export on as it arrives, since a log can be larger than memory. */
export function writeExport(csv: AsyncIterable<string>, file: string | undefined): Promise<void> {
  return file === undefined ? printAll(csv) : save(csv, file);
}

async function printAll(csv: AsyncIterable<string>): Promise<void> {
  const { stdout } = process;
  for await (const text of csv) {
    // A pipe gets the exact bytes. Only a terminal would act on control characters.
    const shown = stdout.isTTY ? printable(text.replaceAll('\r', '')) : text;
    const hasFailed = await new Promise((resolve) => stdout.write(shown, resolve));
    // `main` reports that, unless the reader has only seen enough.
    if (hasFailed) return;
  }
}

async function save(csv: AsyncIterable<string>, file: string): Promise<void> {
  try {
    // Not every user of this machine may read the audit log.
    await pipeline(csv, createWriteStream(file, { mode: 0o600 }));
  } catch (error) {
    if (error instanceof Failure) throw error;
    throw new Failure(`Cannot write ${file} (${messageOf(error)}).`, ['choose another --output']);
  }
  say.done(`wrote ${file}`);
}
