import { routeNotices } from '../commands/notifications.js';
import { runAsSystem } from '../commands/transaction.js';
import { Pump } from '../server/pump.js';
import type { RoleContext } from '../server/role.js';
import { hasUnroutedNotices } from '../store/notifications.js';

/** In case a ring is lost. */
const LOOK_EVERY_MS = 2000;

/** Turns each notice into a delivery for each channel that wants it. */
export function noticeRouter({ database, settings, log }: RoleContext): Pump {
  const { channels } = settings.notifications;
  const pump: Pump = new Pump('route notifications', log, async () => {
    if (await hasUnroutedNotices(database.manager)) {
      const routed = await runAsSystem(database, (tx) => routeNotices(tx, channels));
      if (routed > 0) pump.kick();
    }
    pump.runIn(LOOK_EVERY_MS);
  });
  return pump;
}
