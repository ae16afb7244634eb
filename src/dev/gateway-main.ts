// The process that `startGatewayProcess` forks.
import { once } from 'node:events';
import { messageOf } from '../domain/errors.js';
import { serve, type RunningServer } from '../server/serve.js';
import type { Settings } from '../server/settings.js';
import type { GatewayReport } from './gateway-process.js';

const STOP_TIMEOUT_MS = 3000;

let server: RunningServer | undefined;
let isStopping = false;

async function stop(): Promise<void> {
  if (isStopping) return;
  isStopping = true;
  // Postgres may have gone first, and then the last writes would wait for it.
  setTimeout(() => process.exit(), STOP_TIMEOUT_MS);
  await server?.stop();
  process.exit();
}

function tell(report: GatewayReport): void {
  process.send?.(report, undefined, undefined, () => {});
}

// The channel closes however the parent ends, also on `kill -9`.
for (const event of ['disconnect', 'SIGTERM', 'SIGINT']) process.on(event, () => void stop());
if (!process.connected) await stop();

const [settings] = (await once(process, 'message')) as [Settings];
try {
  server = await serve(settings, { roles: ['gateway'] });
  tell({ ready: true });
} catch (error) {
  tell({ ready: false, cause: messageOf(error) });
}
