import type { GitSettings } from '../domain/gitops/settings.js';
import type { Channel, Endpoint } from '../domain/notification/channel.js';
import type { ReleaseSettings } from '../domain/release/settings.js';
import { destinationOf } from './channel-files.js';
import { checkGitAccess } from './git/access.js';
import { checkReleaseFiles } from './upstream.js';

interface Integrations {
  notifications: { channels: Channel[] };
  executors: { webhooks: Endpoint[] };
  releases: ReleaseSettings;
  gitops: GitSettings;
}

/** At the start, so that nobody learns of a missing secret from an alert that never came. */
export async function checkIntegrations(settings: Integrations, isDev: boolean): Promise<void> {
  const { notifications, executors, releases, gitops } = settings;
  for (const endpoint of [...notifications.channels, ...executors.webhooks]) {
    await destinationOf(endpoint, isDev);
  }
  await checkReleaseFiles(releases);
  await checkGitAccess(gitops, isDev);
}
