import type { Channel, Endpoint } from '../domain/notification/channel.js';
import type { ReleaseSettings } from '../domain/release/settings.js';
import { destinationOf } from './channel-files.js';
import { checkReleaseFiles } from './upstream.js';

interface Integrations {
  notifications: { channels: Channel[] };
  executors: { webhooks: Endpoint[] };
  releases: ReleaseSettings;
}

/** At the start, so that nobody learns of a missing secret from an alert that never came. */
export async function checkIntegrations(settings: Integrations, isDev: boolean): Promise<void> {
  const { notifications, executors, releases } = settings;
  for (const endpoint of [...notifications.channels, ...executors.webhooks]) {
    await destinationOf(endpoint, isDev);
  }
  await checkReleaseFiles(releases);
}
