import { join, resolve } from 'node:path';
import { z } from 'zod';
import { DomainError } from '../../domain/errors.js';
import { readBundle, summarize, writeBundle } from '../../domain/operator/bundle/bundle.js';
import { requirementSchema, type Requirement } from '../../domain/operator/model.js';
import { splitBundle } from '../../domain/operator/split/split.js';
import { Misuse } from '../errors.js';
import { hint, shellWord } from '../hint.js';
import type { ReadOptions } from '../options.js';
import { printJson } from '../output.js';
import { say } from '../say.js';
import { printBundle } from './display.js';
import { readBundleFolder, writeBundleFolders } from './folder.js';

export interface SplitFlags extends ReadOptions {
  out: string;
  conversionArgs?: string[];
  requires?: string[];
}

export async function split(folder: string, flags: SplitFlags): Promise<void> {
  try {
    await splitAndWrite(folder, flags);
  } catch (error) {
    if (flags.json && error instanceof DomainError) {
      printJson({ code: error.code, detail: error.message, errors: error.errors });
    }
    throw error;
  }
}

async function splitAndWrite(folder: string, flags: SplitFlags): Promise<void> {
  const options = {
    conversionArgs: flags.conversionArgs?.flatMap(argsOf),
    requires: flags.requires?.map(requirementOf),
  };
  const halves = splitBundle(await readBundleFolder(folder), options);
  const files = {
    api: halves.api ? writeBundle(halves.api) : [],
    controller: writeBundle(halves.controller),
  };
  // Read back, so that it never writes what the catalog would refuse.
  const api = halves.api && summarize(readBundle(files.api));
  const controller = summarize(readBundle(files.controller));
  const paths = { api: resolve(flags.out, 'api'), controller: resolve(flags.out, 'controller') };
  await writeBundleFolders(
    new Map([
      [paths.api, files.api],
      [paths.controller, files.controller],
    ]),
  );

  const { warnings } = halves;
  if (flags.json) {
    const provides = api?.provides.map(({ crd, served, storage }) => ({ crd, served, storage }));
    const { manages, requires } = controller;
    return printJson({
      package: controller.package,
      version: controller.version,
      api: api && { path: paths.api, provides, conversion: api.conversion },
      controller: { path: paths.controller, manages, requires },
      warnings,
    });
  }
  if (api) printBundle(api, join(flags.out, 'api'));
  printBundle(controller, join(flags.out, 'controller'));
  for (const { code, message } of warnings) say.warn(`${code}: ${message}`);
  say.next(`add it to the catalog with "${hint(`operators add ${shellWord(flags.out)}`)}"`);
}

function argsOf(text: string): string[] {
  try {
    const args: unknown = /^\s*\[/.test(text) ? JSON.parse(text) : text.match(/\S+/g);
    return z.array(z.string()).parse(args);
  } catch {
    throw new Misuse('--conversion-args takes words, or a JSON list of strings such as ["serve"].');
  }
}

function requirementOf(text: string): Requirement {
  const [crd, version, ...rest] = text.split('/');
  const { data } = requirementSchema.safeParse({ crd, version });
  if (data && rest.length === 0) return data;
  throw new Misuse(`--requires cannot be "${text}". Write it like foos.example.com/v1.`);
}
