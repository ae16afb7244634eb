import { basename, dirname, extname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { digestOf } from '../domain/hash.js';
import type { AgentState } from '../opamp/client.js';
import type { AgentDescription, ConfigFile, Health } from '../opamp/messages.js';
import { uidToText } from '../opamp/uid.js';
import { VERSION } from '../server/version.js';
import type { Layout } from './config/layout.js';
import { hostAttributes } from './platform.js';
import type { Settings } from './settings.js';
import type { Condition, Standing } from './standing.js';

const STATUSES: Record<Condition['kind'], string> = {
  starting: 'Starting',
  // The server takes a status that speaks of stopping for a shutdown.
  idle: 'Waiting for a config',
  running: 'Running',
  ill: 'Failing its health check',
  down: 'Crashed',
};

const CONTENT_TYPES: Record<string, string> = {
  '.yaml': 'text/yaml',
  '.yml': 'text/yaml',
  '.toml': 'application/toml',
  '.json': 'application/json',
};

/** Puts the agent's standing into OpAMP's terms, leaving out what the server has been told. */
export class Reporter {
  private told: Partial<Standing> & { description?: AgentDescription; componentsHash?: string } =
    {};

  constructor(
    private readonly settings: Settings,
    public uid: Buffer,
  ) {}

  newsOf(standing: Standing): AgentState {
    const { told } = this;
    const { condition, startedAt, build, layout } = standing;
    const description = this.describe(build?.version);
    // An empty list means "unknown" to the server, and takes back the list of an earlier binary.
    const components = build?.components ?? (told.componentsHash ? {} : undefined);
    const componentsHash = components && digestOf(components);
    this.told = { condition, startedAt, layout, description, componentsHash };

    const news: AgentState = {};
    if (!isDeepStrictEqual(description, told.description)) news.description = description;
    if (!isDeepStrictEqual([condition, startedAt], [told.condition, told.startedAt])) {
      news.health = healthOf(standing);
    }
    if (layout && !isDeepStrictEqual(layout, told.layout)) {
      news.effectiveConfig = () => effectiveFiles(layout);
    }
    if (componentsHash && componentsHash !== told.componentsHash) {
      news.availableComponents = { hash: Buffer.from(componentsHash, 'hex'), components };
    }
    return news;
  }

  private describe(version: string | undefined): AgentDescription {
    const { adapter, type, attributes } = this.settings;
    const { 'service.name': name = adapter.name, ...extras } = attributes;
    return {
      identifying: {
        'service.name': name,
        'service.instance.id': uidToText(this.uid)!,
        ...(version !== undefined && { 'service.version': version }),
      },
      nonIdentifying: {
        ...hostAttributes(),
        ...extras,
        'tidegate.agent.type': type,
        'tidegate.supervisor.version': VERSION,
      },
    };
  }
}

function healthOf({ condition, startedAt = 0 }: Standing): Health {
  const nanosOf = (millis: number): bigint => BigInt(millis) * 1_000_000n;
  return {
    // Having no config is no fault, and a rollback to that has to count as a success.
    healthy: condition.kind === 'running' || condition.kind === 'idle',
    status: STATUSES[condition.kind],
    lastError: 'error' in condition ? condition.error : '',
    startTime: nanosOf(startedAt),
    statusTime: nanosOf(Date.now()),
    components: {},
  };
}

function effectiveFiles({ main, files }: Layout): ConfigFile[] {
  return files.map(({ path, body }) => ({
    key: dirname(path) === dirname(main) ? basename(path) : path,
    body,
    contentType: CONTENT_TYPES[extname(path)] ?? 'text/plain',
  }));
}
