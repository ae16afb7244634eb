import { chmod, rm, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { z } from 'zod';
import { messageOf } from '../../domain/errors.js';
import { cached } from './cache.js';
import type { Surroundings } from './service.js';
import { outputOf } from '../../system/tools.js';

const DEFAULT_ORIGIN = 'https://temporal.download';
const LOOKUP_TIMEOUT_MS = 30_000;
const DOWNLOAD_TIMEOUT_MS = 15 * 60_000;

const releaseSchema = z.object({ archiveUrl: z.url(), fileToExtract: z.literal('temporal') });

/** Fetches the CLI release that Temporal pairs with the installed SDK, and answers its path. */
export async function downloadTemporal(surroundings: Surroundings): Promise<string> {
  const { env, say } = surroundings;
  const sdk: unknown = createRequire(import.meta.url)('@temporalio/client/package.json');
  const { version } = z.object({ version: z.string() }).parse(sdk);
  const name = `temporal-for-sdk-${version}-${process.platform}-${process.arch}`;

  const installed = await cached(name, surroundings, async (folder) => {
    const origin = env.TIDEGATE_TEMPORAL_DOWNLOAD_URL || DEFAULT_ORIGIN;
    say(`fetching Temporal's CLI from ${new URL(origin).host}, once`);
    const { archiveUrl, fileToExtract } = await lookUpRelease(origin, version);

    const archive = join(folder, 'archive.tar.gz');
    await writeFile(archive, await get(archiveUrl, DOWNLOAD_TIMEOUT_MS));
    const args = ['-xzf', archive, '--no-same-owner', '-C', folder, fileToExtract];
    await outputOf({ file: 'tar', args, env });
    await rm(archive);

    const file = join(folder, fileToExtract);
    await chmod(file, 0o755);
    await outputOf({ file, args: ['--version'], env });
  });
  return join(installed, 'temporal');
}

async function lookUpRelease(
  origin: string,
  sdkVersion: string,
): Promise<z.infer<typeof releaseSchema>> {
  const query = new URLSearchParams({
    arch: process.arch === 'x64' ? 'amd64' : process.arch,
    platform: process.platform,
    format: 'tar.gz',
    'sdk-name': 'sdk-typescript',
    'sdk-version': sdkVersion,
  });
  const url = `${origin.replace(/\/+$/, '')}/cli/default?${query.toString()}`;
  const answer = await get(url, LOOKUP_TIMEOUT_MS);
  try {
    return releaseSchema.parse(JSON.parse(answer.toString()));
  } catch (cause) {
    throw new Error(`${new URL(url).host} did not describe a release of the CLI`, { cause });
  }
}

async function get(url: string, timeoutMs: number): Promise<Buffer> {
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(timeoutMs) });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    return Buffer.from(await response.arrayBuffer());
  } catch (error) {
    // fetch says only "fetch failed", and keeps the reason in its cause.
    const reason = messageOf(error instanceof Error ? (error.cause ?? error) : error);
    throw new Error(`could not download from ${new URL(url).host}: ${reason}`, { cause: error });
  }
}
