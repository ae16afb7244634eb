import { quote } from '../finding.js';
import { findCycle } from './cycle.js';
import { textsOf, type Mention, type Outline, type Pipeline } from './outline.js';
import type { Report } from '../report.js';

type Side = 'exporter' | 'receiver';

/** One side of a connector for one signal, at its first mention. */
interface Port extends Mention {
  signal: string;
  pipelines: Pipeline[];
}

/** A connector's ports by side and signal. */
type Ports = Record<Side, Map<string, Port>>;

const SIDES = ['exporter', 'receiver'] as const;
const KEEPS_SIGNAL = new Set(['forward', 'routing', 'failover', 'roundrobin', 'round_robin']);
const LONGEST_SHOWN_CYCLE = 12;

export function checkConnectors(outline: Outline, report: Report): void {
  const ambiguous = checkAmbiguity(outline, report);
  const connectors = new Map<string, Ports>();
  for (const { text } of outline.defined.connector.ids) {
    if (!ambiguous.has(text)) connectors.set(text, { exporter: new Map(), receiver: new Map() });
  }
  for (const pipeline of outline.pipelines.ids) attach(pipeline, connectors);
  checkBothSides(outline, [...connectors.values()], report);
  checkCycles([...connectors.values()], report);
}

function checkAmbiguity({ defined }: Outline, report: Report): Set<string> {
  const ambiguous = new Set<string>();
  for (const side of SIDES) {
    const taken = textsOf(defined[side]);
    for (const connector of defined.connector.ids.filter(({ text }) => taken.has(text))) {
      ambiguous.add(connector.text);
      const message =
        `${quote(connector.text)} is defined under both "connectors" and "${side}s". ` +
        `Rename the connector, say to "${connector.type}/connector".`;
      report.error('ambiguous_id', connector, () => message);
    }
  }
  return ambiguous;
}

function attach(pipeline: Pipeline, connectors: Map<string, Ports>): void {
  const signal = pipeline.type;
  for (const side of SIDES) {
    for (const mention of pipeline.lists[side].ids) {
      const ports = connectors.get(mention.text)?.[side];
      const port = ports?.get(signal);
      if (port) port.pipelines.push(pipeline);
      else ports?.set(signal, { ...mention, signal, pipelines: [pipeline] });
    }
  }
}

function checkBothSides({ pipelines }: Outline, connectors: Ports[], report: Report): void {
  for (const side of SIDES) {
    const other = side === 'exporter' ? 'receiver' : 'exporter';
    if (!pipelines.complete || pipelines.ids.some(({ lists }) => !lists[other].complete)) continue;
    for (const ports of connectors) {
      for (const port of ports[side].values()) {
        const subject = `A ${port.signal} pipeline has connector ${quote(port.text)} as ${side}`;
        if (ports[other].size === 0) {
          const remedy = `Add it to the ${other}s of another pipeline, or remove it.`;
          const message = `${subject}, but no pipeline has it as ${other}. ${remedy}`;
          report.error('one_sided_connector', port, () => message);
        } else if (KEEPS_SIGNAL.has(port.type) && !ports[other].has(port.signal)) {
          const remedy = `The stock ${port.type} connector needs both sides for each signal.`;
          const message = `${subject}, but no ${port.signal} pipeline has it as ${other}. ${remedy}`;
          // The build decides which signals a connector joins, and only forward's are settled.
          const severity = port.type === 'forward' ? 'error' : 'note';
          report[severity]('connector_signal', port, () => message);
        }
      }
    }
  }
}

function checkCycles(connectors: Ports[], report: Report): void {
  const edges = new Map<Mention, Mention[]>();
  const link = (from: Mention, to: Mention): void => {
    const targets = edges.get(from);
    if (targets) targets.push(to);
    else edges.set(from, [to]);
  };
  for (const ports of connectors) {
    for (const inlet of ports.exporter.values()) {
      for (const pipeline of inlet.pipelines) link(pipeline, inlet);
      for (const outlet of certainOutlets(inlet, ports)) link(inlet, outlet);
    }
    for (const outlet of ports.receiver.values()) {
      for (const pipeline of outlet.pipelines) link(outlet, pipeline);
    }
  }
  const cycle = findCycle(edges);
  const connector = cycle?.find((node) => 'signal' in node);
  if (!cycle || !connector) return;
  const names = cycle.filter((node) => 'lists' in node).map(({ text }) => quote(text));
  const shown = [...names, names[0]].slice(0, LONGEST_SHOWN_CYCLE).join(' → ');
  const message =
    `Connector ${quote(connector.text)} is part of a cycle of pipelines: ${shown}. ` +
    'Remove one of the links.';
  report.error('connector_cycle', connector, () => message);
}

/**
 * The build decides which signals a connector joins, so a link counts only where it must exist:
 * every use needs a partner, and with a single signal on either side there is no choice.
 */
function certainOutlets(inlet: Port, { exporter, receiver }: Ports): Port[] {
  if (exporter.size === 1 || receiver.size === 1) return [...receiver.values()];
  const sameSignal = receiver.get(inlet.signal);
  return sameSignal && KEEPS_SIGNAL.has(inlet.type) ? [sameSignal] : [];
}
