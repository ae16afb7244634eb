import type { Channel } from '../domain/notification/channel.js';
import type { ReleaseSettings } from '../domain/release/settings.js';
import { destinationOf } from './channel-files.js';
import { checkReleaseFiles } from './upstream.js';

/** At the start, so that nobody learns of a missing secret from an alert that never came. */
export async function checkIntegrations(
  {
    notifications,
    releases,
  }: { notifications: { channels: Channel[] }; releases: ReleaseSettings },
  isDev: boolean,
): Promise<void> {
  for (const channel of notifications.channels) await destinationOf(channel, isDev);
  await checkReleaseFiles(releases);
}
