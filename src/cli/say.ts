/** Progress goes to standard error, so that standard output holds only results. */
function line(mark: string): (text: string) => void {
  return (text) => process.stderr.write(`${mark} ${text}\n`);
}

export const say = {
  step: line('…'),
  done: line('✓'),
  failed: line('✗'),
  warn: line('!'),
  next: line('→'),
};
