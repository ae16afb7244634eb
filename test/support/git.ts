import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, expect } from 'vitest';
import { stringify } from 'yaml';
import { aConfig } from './configs.js';
import { aFleet, rolloutHandle } from './fleet.js';
import { eventually } from './until.js';

const ENV = {
  PATH: process.env.PATH,
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_AUTHOR_NAME: 'author',
  GIT_AUTHOR_EMAIL: 'author@example.com',
  GIT_COMMITTER_NAME: 'author',
  GIT_COMMITTER_EMAIL: 'author@example.com',
};

/** `files` maps paths to text, to `{ link }` for a symlink, or to null for a removal. */
export function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    const path = join(folder, name);
    rmSync(path, { recursive: true, force: true });
    if (content === null) continue;
    mkdirSync(dirname(path), { recursive: true });
    if (typeof content.link === 'string') symlinkSync(content.link, path);
    else writeFileSync(path, content);
  }
}

/** A real repository on branch `main`, in a folder that has nothing else. */
export function aRepository(outer) {
  const folder = join(outer, 'repository');
  mkdirSync(folder, { recursive: true });
  const git = (...args) =>
    execFileSync('git', args, { cwd: folder, env: ENV, encoding: 'utf8' }).trim();
  git('init', '--quiet', '--initial-branch=main');
  const repository = {
    outer,
    folder,
    git,
    write: (files) => writeFiles(folder, files),
    /** Returns the commit's id. */
    commit(files = {}, subject = 'Change the fleets') {
      repository.write(files);
      git('add', '--all');
      git('commit', '--quiet', '--allow-empty', '--message', subject);
      return git('rev-parse', 'HEAD');
    },
  };
  repository.commit({ 'README.md': 'Our fleets.\n' }, 'Begin');
  return repository;
}

/** One for all tests of a file. Its `settings` make a server sync from it, on request only. */
export function useRepository() {
  const repository = aRepository(mkdtempSync(join(tmpdir(), 'tidegate-repository-')));
  afterAll(() => rmSync(repository.outer, { recursive: true, force: true }));
  return Object.assign(repository, { settings: { url: repository.folder, interval: '1h' } });
}

export function aFleetFile(name, spec = {}) {
  return stringify({ apiVersion: 'tidegate/v1', kind: 'Fleet', metadata: { name }, spec });
}

/** Syncs, and gives the status afterwards. */
export function sync(api) {
  return eventually(async () => {
    const status = await api.post('/gitops/actions/sync', {});
    expect(status.finished).toBe(true);
    return status;
  });
}

/**
 * Like `aFleet`, for one that Git has made. It serves the config labelled `old`, and rolls out
 * without a soak. `spec` is merged into its file, and so is what each `commit` is given.
 */
export async function aGitFleet(stack, repository, { agents = 0, files = {}, ...spec } = {}) {
  const { api } = stack;
  const fleet = await aFleet(stack);
  const { name } = fleet;
  await api.delete(fleet.path);
  let declared = {
    rules: [{ match: { 'labels.fleet': name } }],
    rollout: { soak: '0s' },
    configs: { main: { file: 'main.yaml' } },
    defaults: { otelcol: 'main' },
  };

  Object.assign(fleet, {
    file: `${name}/fleet.yaml`,
    /** Only changes the working tree. `main` is a label for `aConfig`, or a whole text. */
    write({ main, files = {}, ...changes } = {}) {
      declared = { ...declared, ...changes };
      const own = { 'fleet.yaml': aFleetFile(name, declared), ...files };
      if (main) own['main.yaml'] = main.includes('\n') ? main : aConfig(main);
      writeFiles(join(repository.folder, name), own);
    },
    /** Commits and syncs, which must succeed. Gives the status. */
    async commit(changes) {
      fleet.write(changes);
      const revision = repository.commit();
      const status = await sync(api);
      expect(status).toMatchObject({ revision, error: null });
      return status;
    },
    /** Newest first. */
    rollouts: async () => (await api.get(`/rollouts?fleet=${name}`)).items,
    latestRollout: async () => rolloutHandle(api, (await fleet.rollouts())[0]),
    warningsIn: ({ warnings }) =>
      warnings
        .filter(({ file, message }) => file === fleet.file || message.includes(`"${name}"`))
        .map(({ code }) => code),
  });

  await fleet.commit({ main: 'old', files, ...spec });
  const specs = Array.isArray(agents) ? agents : Array.from({ length: agents }, () => ({}));
  await Promise.all(specs.map((options) => fleet.addAgent(options)));
  await fleet.hasStats({ inSync: specs.length, healthy: specs.length });
  return fleet;
}
