import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readFolder } from '../../../src/integrations/git/folder.js';
import { aConfig } from '../../support/configs.js';
import { aFleetFile, aRepository, writeFiles } from '../../support/git.js';
import { aFolder } from '../embedded/support.js';
import { reader } from './support.js';

const FILES = {
  'fleets/edge.yaml': aFleetFile('edge', { configs: { main: { file: '../shared/main.yaml' } } }),
  'fleets/other.yaml': aFleetFile('other'),
  'shared/main.yaml': aConfig('main'),
};

test.each([
  ['nothing has changed', {}, true],
  ['a file that no fleet uses has appeared', { 'fleets/notes.txt': 'Mine.' }, true],
  ['a file elsewhere has changed', { 'README.md': 'More.' }, true],
  ['a config has changed', { 'shared/main.yaml': aConfig('edited') }, false],
  ['a fleet file has appeared', { 'fleets/new.yaml': aFleetFile('new') }, false],
  ['a fleet file has gone', { 'fleets/other.yaml': null }, false],
])('when %s, a folder counts as its commit or not', async (_what, changes, isCommit) => {
  const repository = aRepository(aFolder());
  const commit = repository.commit(FILES);
  repository.write(changes);

  const { revision, files } = await readFolder(join(repository.folder, 'fleets'), reader);

  expect(revision.id).toMatch(isCommit ? commit : /^files-[0-9a-f]{12}$/);
  expect(files.configs).toMatchObject([{ path: 'shared/main.yaml' }]);
});

test('a folder that Git does not track is all that its references may reach', async () => {
  const repository = aRepository(aFolder());
  repository.write(FILES);

  const { files } = await readFolder(join(repository.folder, 'fleets'), reader);

  expect(files.declarations.map(({ path }) => path)).toEqual(['edge.yaml', 'other.yaml']);
  expect(files.configs).toEqual([]);
});

test('a folder that changes while it is read is taken only once it is still', async () => {
  const folder = aFolder();
  writeFiles(folder, { 'a.yaml': aFleetFile('a') });
  const survey = (files) => {
    writeFiles(folder, { 'b.yaml': aFleetFile('b') });
    return reader.survey(files);
  };

  const { files } = await readFolder(folder, { ...reader, survey });

  expect(files.declarations.map(({ path }) => path)).toEqual(['a.yaml', 'b.yaml']);
});
