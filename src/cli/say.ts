import { printable } from './printable.js';

/** Progress goes to standard error, so that standard output holds only results. */
function line(mark: string): (text: string) => void {
  // Further lines are indented, so that quoted text cannot pass for a line of our own.
  return (text) => process.stderr.write(`${mark} ${printable(text).replaceAll('\n', '\n  ')}\n`);
}

export const say = {
  step: line('…'),
  done: line('✓'),
  failed: line('✗'),
  warn: line('!'),
  next: line('→'),
  detail: line(' '),
};
