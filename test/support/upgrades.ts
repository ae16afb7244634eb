import { afterAll, beforeAll } from 'vitest';
import { BUILDS } from '../../src/dev/simulation/builds.js';
import { sha256 } from '../../src/domain/hash.js';
import { startServer } from './loopback.js';

export const [OLD, NEW] = ['0.159.0', '0.160.0'];
export const ALL_AT_ONCE = { waves: [{ size: '100%' }] };

/** Options for a simulated collector on this version. */
export const on = (version, options = {}) => ({
  build: { ...BUILDS.contrib, version },
  ...options,
});

/** Options for one that also installs whatever package it is offered. */
export const installing = (options = {}) => on(OLD, { installs: () => 'install', ...options });

/** The versions of the packages that the agent was offered, in order. */
export const packagesOf = (agent) => agent.packages.map(({ packages }) => packages[0].version);

/** What the checksum server gives for an asset. */
export const checksumOf = (asset) => sha256(asset);

/**
 * Serves `<asset>.sha256` for every asset, and nothing else: simulated agents download nothing.
 * Paths in `missing` get a 404, and those in `files` their text.
 */
export function useChecksums() {
  const mirror = { missing: new Set(), files: new Map() };
  function answer({ url }) {
    if (mirror.files.has(url)) return { status: 200, body: mirror.files.get(url) };
    const [, asset] = /([^/]+)\.sha256$/.exec(url) ?? [];
    if (!asset || mirror.missing.has(url)) return 404;
    return { status: 200, body: `${checksumOf(asset)}  ${asset}\n` };
  }
  beforeAll(async () => {
    const server = await startServer({ answer });
    Object.assign(mirror, { server, origin: server.origin });
  });
  afterAll(() => mirror.server.stop());
  return Object.assign(mirror, {
    /** A fleet's `collector` setting for packages from this folder. */
    collector: (folder = 'all') => ({
      executor: 'updater',
      packageUrl: `${mirror.origin}/${folder}/{distribution}_{version}_{os}_{arch}.tar.gz`,
    }),
  });
}
