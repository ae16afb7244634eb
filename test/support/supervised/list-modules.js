// Preloaded into a process, it appends the address of each module that is imported to $MODULES.
import { appendFileSync } from 'node:fs';
import { register } from 'node:module';
import { isMainThread } from 'node:worker_threads';

if (isMainThread) register(import.meta.url);

export function load(url, context, next) {
  appendFileSync(process.env.MODULES, `${url}\n`);
  return next(url, context);
}
