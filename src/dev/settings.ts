import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { parse } from 'yaml';
import { decodeConfigFile } from '../domain/config/encoding.js';
import { conflict } from '../domain/errors.js';
import { GITHUB_API } from '../domain/release/settings.js';
import { checkIntegrations } from '../integrations/checks.js';
import { SAMPLES } from '../integrations/fixtures.js';
import { closeServer, listenOn } from '../server/listen.js';
import { loadSettings, type SettingFlags, type Settings } from '../server/settings.js';
import { pollUntil } from './embedded/poll.js';
import { startOnPorts } from './embedded/ports.js';

type Ports = Pick<Settings, 'port' | 'opampPort'>;

const RELEASE_TIMEOUT_MS = 1500;

export async function loadDevSettings(
  file: string | undefined,
  flags: SettingFlags & { demo?: boolean },
): Promise<Settings> {
  // A key in the shell is meant for some other Temporal.
  const settings = await loadSettings(file, flags, { ...process.env, TEMPORAL_API_KEY: undefined });
  assertPlain(settings);
  if (settings.port !== 0 && settings.port === settings.opampPort) {
    const message = `The API and the gateway cannot share port ${settings.port}.`;
    throw conflict('invalid_settings', message, 'Change --port or --opamp-port.');
  }
  const { address, namespace } = settings.temporal;
  if (!address && namespace !== 'default') {
    throw conflict(
      'invalid_settings',
      `The embedded Temporal has no namespace "${namespace}".`,
      'Remove temporal.namespace from the settings, or set TEMPORAL_ADDRESS.',
    );
  }
  if (flags.demo && settings.releases.githubApiUrl === GITHUB_API) {
    settings.releases.fixtures ??= SAMPLES;
  }
  // The worker does this too, but only once Postgres and Temporal have started.
  await checkIntegrations(settings, true);
  return (await setsLogLevel(file)) ? settings : { ...settings, logLevel: 'warn' };
}

function assertPlain({ tls, temporal }: Settings): void {
  const ports = [tls.certFile, tls.api.certFile, tls.opamp.certFile];
  const toTemporal = [temporal.apiKey, temporal.apiKeyFile, ...Object.values(temporal.tls)];
  if (![...ports, ...toTemporal].some(Boolean)) return;
  throw conflict(
    'invalid_settings',
    '"tidegate dev" speaks no TLS, neither on its ports nor to Temporal.',
    'Use "tidegate serve", or remove tls, temporal.tls and the API key from the settings.',
  );
}

async function setsLogLevel(file: string | undefined): Promise<boolean> {
  if (file === undefined) return false;
  const text = decodeConfigFile(await readFile(file));
  const written = parse(text, { merge: true }) as Partial<Settings> | null;
  return written?.logLevel !== undefined;
}

/**
 * Refuses a taken port before any server starts. For 0 it prefers the port of the last run, so
 * that agents find their way back.
 */
export function choosePorts(dataDir: string, { host, port, opampPort }: Settings): Promise<Ports> {
  return startOnPorts(dataDir, async (choose) => {
    const ports = {
      port: port || (await choose('api')),
      opampPort: opampPort || (await choose('opamp')),
    };
    await assertFree(host, ports.port, '--port');
    await assertFree(host, ports.opampPort, '--opamp-port');
    return ports;
  });
}

async function assertFree(
  host: string,
  port: number,
  flag: '--port' | '--opamp-port',
): Promise<void> {
  let refusal: unknown;
  // The gateway of a run that was killed a moment ago may not have let go yet.
  const isFree = await pollUntil(async () => {
    // Agents of the last run are dialling already, and must not keep the probe open.
    const probe = createServer().on('connection', (socket) => socket.destroy());
    try {
      await listenOn(probe, { host, port }, flag);
    } catch (error) {
      refusal = error;
      return false;
    }
    await closeServer(probe);
    return true;
  }, RELEASE_TIMEOUT_MS);
  if (!isFree) throw refusal;
}
