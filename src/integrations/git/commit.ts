import type { Revision } from '../../domain/gitops/revision.js';
import { clip } from '../../domain/text.js';
import { runGit, type Invocation } from './command.js';

export async function describeCommit(name: string, invocation: Invocation): Promise<Revision> {
  const format = '--format=%H%x00%ct%x00%an%x00%s';
  const line = await runGit(['log', '-1', '--no-show-signature', format, name, '--'], invocation);
  const [id = '', seconds, author = '', subject = ''] = line.trimEnd().split('\0');
  // A commit can claim any time, even one that is no date.
  const time = new Date(new Date(Number(seconds) * 1000).getTime() || 0).toISOString();
  return { id, commit: { author: clip(author, 200), subject: clip(subject, 200), time } };
}
