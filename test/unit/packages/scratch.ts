import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { obtainBinary } from '../../../src/supervisor/packages/obtain.js';

export const BINARY = Buffer.from('#!/bin/sh\necho the new collector\n');
export const ASSET = 'otelcol_1.2.3_linux_amd64.tar.gz';

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'tidegate-package-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function obtain(file, options = {}) {
  const { signal } = new AbortController();
  return obtainBinary(file, { into: scratchFolder(), names: ['otelcol'], signal, ...options });
}
