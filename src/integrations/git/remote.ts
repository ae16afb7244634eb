import { lstat, mkdir, mkdtemp, readdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { redactText, MASK } from '../../domain/config/redact.js';
import { toMillis } from '../../domain/duration.js';
import { DomainError, messageOf } from '../../domain/errors.js';
import { resolveReference } from '../../domain/gitops/files.js';
import type { GitSettings } from '../../domain/gitops/settings.js';
import { clip } from '../../domain/text.js';
import type { Outbound } from '../outbound.js';
import { OutboundRefusal } from '../redirects.js';
import { accessTo } from './access.js';
import { runGit, type Invocation } from './command.js';
import { describeCommit } from './commit.js';
import type { Checkout } from './folder.js';
import { gather, type Reader } from './gather.js';
import { Tree } from './tree.js';

const FOLDER_PREFIX = 'tidegate-git-';
const FOLDER_NAME = new RegExp(`^${FOLDER_PREFIX}[A-Za-z0-9]{6}$`);
/** Twice as long as the workflow lets a sync take. */
const ABANDONED_AFTER_MS = toMillis('1h');

/** By what Git says. The first that fits is given. */
const REMEDIES: [RegExp, string][] = [
  [/could not read Username/, 'It asks for credentials. Set gitops.tokenFile.'],
  [/Authentication failed|error: 40[13]/, 'Check gitops.tokenFile and gitops.username.'],
  [
    /error: 30\d/,
    'Redirects are not followed. Give the URL that it moves to; it often ends in .git.',
  ],
  [/Host key verification/, "Put the server's present key into gitops.knownHostsFile."],
  [/UNPROTECTED PRIVATE KEY/, 'Make gitops.sshKeyFile readable by its owner only.'],
  [/Load key "/, 'Save gitops.sshKeyFile as a private key with Unix line breaks, and a last one.'],
  [
    /Permission denied \(/,
    'Give gitops.sshKeyFile read access to the repository. It must have no passphrase.',
  ],
  [/ssh: (command )?not found/, "Install OpenSSH's client, and put it on the worker's PATH."],
  [/certificate/i, "If the server's certificate is your own, set gitops.caFile."],
];

/** A branch of a repository. Each new commit is fetched afresh, so a force push is like any other. */
export class RemoteBranch {
  private last: Checkout | undefined;

  constructor(
    private readonly url: string,
    private readonly settings: GitSettings,
    private readonly outbound: Outbound,
  ) {}

  async read(reader: Reader, cancelled: AbortSignal): Promise<Checkout> {
    const { url, settings } = this;
    const deadline = AbortSignal.timeout(Math.min(toMillis(settings.timeout), 2 ** 31 - 1));
    const signal = AbortSignal.any([cancelled, deadline]);
    const cwd = await mkdtemp(join(tmpdir(), FOLDER_PREFIX));
    let secrets: string[] = [];
    try {
      const access = await accessTo(url, settings, this.outbound);
      secrets = access.secrets;
      // Without these, Git would look for a repository around the temporary folder.
      const env = { ...access.env, HOME: cwd, GIT_DIR: join(cwd, 'git') };
      const invocation = { ...access, env, cwd, signal };
      await runGit(['init', '--quiet', '--bare', '--template='], invocation);
      if ((await this.head(invocation)) === this.last?.revision.id) return this.last;
      await removeAbandonedFolders();
      this.last = await this.checkOut(invocation, reader);
      return this.last;
    } catch (error) {
      cancelled.throwIfAborted();
      if (error instanceof DomainError) throw error;
      throw deadline.aborted ? tooSlow(settings) : cannotFetch(error, secrets);
    } finally {
      await rm(cwd, { recursive: true, force: true, maxRetries: 3 });
    }
  }

  private get ref(): string {
    const { branch } = this.settings;
    return branch === undefined ? 'HEAD' : `refs/heads/${branch.replace(/^refs\/heads\//, '')}`;
  }

  private async head(invocation: Invocation): Promise<string> {
    const listing = await runGit(['ls-remote', '--', this.url, this.ref], invocation);
    const rows = listing.split('\n').map((line) => line.split('\t'));
    const [commit] = rows.find(([, name]) => name === this.ref) ?? [];
    if (commit !== undefined) return commit;
    const { branch } = this.settings;
    const missing = branch === undefined ? 'no default branch' : `no branch "${branch}"`;
    throw unavailable(
      'branch_not_found',
      `The repository is empty, or has ${missing}.`,
      'Push it, or set gitops.branch.',
    );
  }

  private async checkOut(invocation: Invocation, reader: Reader): Promise<Checkout> {
    const only = ['--depth=1', '--no-tags', '--no-recurse-submodules', '--no-auto-gc'];
    await runGit(['fetch', '--quiet', ...only, '--', this.url, this.ref], invocation);
    const local = { ...invocation, secret: undefined };
    const revision = await describeCommit('FETCH_HEAD', local);

    const root = join(invocation.cwd, 'files');
    await mkdir(root);
    await runGit([`--work-tree=${root}`, 'read-tree', '--reset', '-u', revision.id], local);
    const start = resolveReference('', this.settings.path) ?? '';
    return { revision, files: (await gather(new Tree(root), start, reader)).files };
  }
}

/** A worker that is killed leaves its folder. Other workers may share the temporary folder. */
async function removeAbandonedFolders(): Promise<void> {
  const names = await readdir(tmpdir()).catch(() => []);
  const paths = names.filter((name) => FOLDER_NAME.test(name)).map((name) => join(tmpdir(), name));
  // One that cannot be removed must not fail the sync.
  await Promise.allSettled(paths.map(removeIfAbandoned));
}

async function removeIfAbandoned(path: string): Promise<void> {
  const entry = await lstat(path);
  const isOurs = entry.isDirectory() && entry.uid === process.getuid?.();
  const isOld = Date.now() - entry.mtimeMs > ABANDONED_AFTER_MS;
  if (isOurs && isOld) await rm(path, { recursive: true, force: true });
}

function unavailable(code: string, message: string, remedy: string): DomainError {
  return new DomainError({ kind: 'unavailable', code, message, remedy });
}

function tooSlow({ timeout }: GitSettings): DomainError {
  const message = `The repository was not fetched within ${timeout}.`;
  return unavailable('git_unreachable', message, 'Check its server, or raise gitops.timeout.');
}

function cannotFetch(error: unknown, secrets: string[]): DomainError {
  const start = 'The repository cannot be fetched';
  if (error instanceof OutboundRefusal)
    return unavailable('git_refused', `${start}.`, error.message);
  // A server can repeat what it was sent.
  const said = secrets.reduce((text, secret) => text.replaceAll(secret, MASK), messageOf(error));
  const oneLine = redactText(said)
    // A shell that cannot start ssh begins with the whole command.
    .replace(/^ssh -F .*: (?=ssh: )/, '')
    .replace(/(\s|@{2,})+/g, ' ');
  const cause = clip(oneLine.trim(), 600).replace(/\.$/, '');
  const [, remedy = 'Check gitops.url, and that its server is up.'] =
    REMEDIES.find(([pattern]) => pattern.test(said)) ?? [];
  return unavailable('git_unreachable', `${start}: ${cause}.`, remedy);
}
