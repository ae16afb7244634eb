import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, onTestFinished, vi } from 'vitest';
import { obtainBinary } from '../../../src/supervisor/packages/obtain.js';

export const BINARY = Buffer.from('#!/bin/sh\necho the new collector\n');
export const ASSET = 'otelcol_1.2.3_linux_amd64.tar.gz';

/** A proxy of the machine's must not get what is meant for a test's own mirror. */
export function bypassProxies() {
  beforeEach(() => void vi.stubEnv('no_proxy', '*'));
  afterEach(() => void vi.unstubAllEnvs());
}

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'tidegate-package-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function obtain(file, options = {}) {
  const { signal } = new AbortController();
  return obtainBinary(file, { into: scratchFolder(), names: ['otelcol'], signal, ...options });
}
