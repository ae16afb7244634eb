import { messageOf } from '../domain/errors.js';
import type { Harvest } from '../domain/release/model.js';
import type { ReleaseSettings } from '../domain/release/settings.js';
import { harvestFixtures, listFixtures } from './fixtures.js';
import type { Access } from './github/client.js';
import type { Stored } from './github/harvest.js';
import { badSetting, readSecretFile } from './secret-file.js';

/** Reads GitHub, or the fixtures that stand in for it. Rejects only once it is cancelled. */
export async function harvest(access: Omit<Access, 'token'>, stored: Stored): Promise<Harvest> {
  const { fixtures, distributions } = access.settings;
  try {
    if (fixtures !== undefined) return await harvestFixtures(fixtures, distributions);
    // Octokit is large, and a worker that is offline never needs it.
    const { harvestGitHub } = await import('./github/harvest.js');
    return await harvestGitHub({ ...access, token: await readToken(access.settings) }, stored);
  } catch (error) {
    const problems = [messageOf(error)];
    return { releases: [], sections: [], cursor: stored.cursor, problems, backOffMs: undefined };
  } finally {
    access.cancelled.throwIfAborted();
  }
}

export async function checkReleaseFiles(settings: ReleaseSettings): Promise<void> {
  if (settings.fixtures !== undefined) await listFixtures(settings.fixtures);
  else if (!settings.offline) await readToken(settings);
}

async function readToken({ tokenFile }: ReleaseSettings): Promise<string | undefined> {
  if (tokenFile === undefined) return undefined;
  const token = await readSecretFile(tokenFile, 'The file of releases.tokenFile');
  // An error about a bad header value would quote it.
  if (/^[!-~]+$/.test(token)) return token;
  throw badSetting(`${tokenFile} holds more than a token.`, 'Put the token alone on one line.');
}
