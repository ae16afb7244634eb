import type { Needs } from '../build/gate.js';
import type { ConfigFile } from '../config/dialect.js';
import type { TapPoints } from '../config/finding.js';
import type { Warning } from './reach.js';

export interface ExportTap {
  endpoint: string;
  headers: Record<string, string>;
}

export const TAPPED_TYPE = 'otelcol';
/** Sorts after every key that a bundle may have. */
export const TAP_KEY = '~tidegate-tap.yaml';
/** The old name of `otlp_http`, since builds from before and after the rename both load it. */
export const TAP_EXPORTER = 'otlphttp/tidegate_tap';
export const TAP_COMPONENT = 'exporter/otlphttp';

/** Kept, since builds remember their answer for each list of components. */
const tappedNeeds = new WeakMap<Needs, Needs>();

export function needsOf(
  { agentType, requirements }: { agentType: string; requirements: Needs },
  tap: ExportTap | null | undefined,
): Needs {
  const { state, components, cause } = requirements;
  if (!tap || agentType !== TAPPED_TYPE || components.includes(TAP_COMPONENT)) return requirements;
  const needs = tappedNeeds.get(requirements) ?? {
    state,
    components: [...components, TAP_COMPONENT].sort(),
    cause,
    forTap: TAP_COMPONENT,
  };
  tappedNeeds.set(requirements, needs);
  return needs;
}

export function tapWarnings(
  { agentType, tapPoints }: { agentType: string; tapPoints: TapPoints | null },
  tap: ExportTap | null,
  agents: number,
): Warning[] {
  if (!tap || agentType !== TAPPED_TYPE || tapPoints?.complete) return [];
  const message =
    "The export tap leaves out the pipelines whose exporters only the agent's host knows. " +
    'List their exporters in the config to tap them.';
  return [{ code: 'tap_incomplete', agents, message }];
}

/**
 * Merged lists replace each other, so it repeats each pipeline's own exporters. The text is written
 * out here because agents store its hash, which no library's upgrade may change.
 */
export function tapEntry({ endpoint, headers }: ExportTap, points: TapPoints | null): ConfigFile {
  const headerLines = Object.keys(headers)
    .sort()
    .map((name) => `      ${quoted(name)}: ${literal(headers[name] ?? '')}`);
  const pipelineLines = (points?.pipelines ?? []).flatMap(({ name, exporters }) => {
    const all = [...exporters.filter((id) => id !== TAP_EXPORTER), TAP_EXPORTER];
    return [`    ${quoted(name)}:`, `      exporters: [${all.map(quoted).join(', ')}]`];
  });
  const lines = [
    'exporters:',
    `  ${TAP_EXPORTER}:`,
    `    endpoint: ${literal(endpoint)}`,
    ...(headerLines.length > 0 ? ['    headers:', ...headerLines] : []),
    ...(pipelineLines.length > 0 ? ['service:', '  pipelines:', ...pipelineLines] : []),
  ];
  return { key: TAP_KEY, body: `${lines.join('\n')}\n` };
}

function quoted(text: string): string {
  return JSON.stringify(text);
}

/** The collector would expand `${…}` and shorten `$$`. */
function literal(text: string): string {
  return quoted(text.replace(/\$(?=[${])|(?<=\$)\$/g, () => '$$'));
}
