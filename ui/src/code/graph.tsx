import { graphlib, layout } from '@dagrejs/dagre';
import { useMemo, type ReactNode } from 'react';
import { Empty } from '../kit/loaded';
import { useSettled } from '../kit/settled';
import { readPipelines, type Flow, type Part, type Pipelines } from './pipelines';

const BOX = { narrowest: 112, height: 42, padding: 20 };
const LETTER_WIDTH = 7.3;
const LONGEST_NAME = 26;
/** The layout takes seconds beyond this, and nobody could read it. */
const MOST_FLOWS = 400;

interface Point {
  x: number;
  y: number;
}

type PlacedPart = Part & Point & { width: number; height: number };

interface Drawing {
  width: number;
  height: number;
  boxes: PlacedPart[];
  lines: (Flow & { points: Point[] })[];
}

interface GraphProps {
  texts: string[];
  /** A fragment may name what another file defines. */
  isPartial?: boolean;
}

export function PipelineGraph({ texts, isPartial }: GraphProps): ReactNode {
  const settled = useSettled(JSON.stringify(texts));
  const pipelines = useMemo(() => readPipelines(JSON.parse(settled) as string[]), [settled]);
  if (!pipelines) return <Empty title="Not valid YAML">The picture returns once it is.</Empty>;
  if (pipelines.parts.length === 0) {
    return <Empty title="No pipelines">Those under service.pipelines are drawn here.</Empty>;
  }
  if (pipelines.flows.length > MOST_FLOWS) return <Empty title="Too many connections to draw" />;
  return <Picture pipelines={pipelines} isPartial={isPartial} />;
}

function Picture({
  pipelines,
  isPartial,
}: {
  pipelines: Pipelines;
  isPartial?: boolean;
}): ReactNode {
  const { width, height, boxes, lines } = useMemo(() => arrange(pipelines), [pipelines]);
  const names = [...new Set(lines.map(({ pipeline }) => pipeline))];
  const signals = [...new Set(names.map(signalOf))];
  return (
    <div className="graph" role="group" aria-label="Pipeline graph" tabIndex={0}>
      <svg
        role="img"
        aria-label={`Pipelines: ${names.join(', ')}`}
        viewBox={`0 0 ${width} ${height}`}
        style={{ maxWidth: width, minWidth: width * 0.7 }}
      >
        {lines.map(({ points, pipeline }, index) => (
          <path key={index} d={curveThrough(points)} data-signal={signalOf(pipeline)}>
            <title>{pipeline}</title>
          </path>
        ))}
        {boxes.map((box) => (
          <Box key={box.id} {...box} isDefined={box.isDefined || Boolean(isPartial)} />
        ))}
      </svg>
      <ul className="legend">
        {signals.map((signal) => (
          <li key={signal}>
            <svg viewBox="0 0 24 8" width={24} aria-hidden>
              <path d="M0 4H24" data-signal={signal} />
            </svg>{' '}
            {signal}
          </li>
        ))}
      </ul>
    </div>
  );
}

function Box({ x, y, width, height, name, kind, pipeline, isDefined }: PlacedPart): ReactNode {
  return (
    <g transform={`translate(${x} ${y})`} data-kind={kind} data-defined={isDefined}>
      <title>{`${kind} ${name}`}</title>
      <rect x={-width / 2} y={-height / 2} width={width} height={height} rx={7} />
      <text y={-2}>{shortened(name)}</text>
      <text y={13} className="caption">
        {isDefined ? shortened(pipeline ?? kind) : 'not defined'}
      </text>
    </g>
  );
}

function arrange({ parts, flows }: Pipelines): Drawing {
  const graph = new graphlib.Graph({ multigraph: true });
  // This ranker lines up the ends of edges. With those reversed, all receivers stand in the top row.
  const spacing = { nodesep: 14, edgesep: 8, ranksep: 34, marginx: 2, marginy: 2 };
  graph.setGraph({ rankdir: 'BT', ranker: 'longest-path', ...spacing });
  // The layout writes its results into the objects that it is given.
  const boxes = parts.map((part) => ({ ...part, ...sizeOf(part), x: 0, y: 0 }));
  const lines = flows.map((flow) => ({ ...flow, points: [] }));
  for (const box of boxes) graph.setNode(box.id, box);
  for (const line of lines) graph.setEdge(line.to, line.from, line, line.pipeline);
  layout(graph);
  const { width, height } = graph.graph() as Pick<Drawing, 'width' | 'height'>;
  return { width, height, boxes, lines };
}

function sizeOf({ name, pipeline = '' }: Part): { width: number; height: number } {
  const letters = Math.min(LONGEST_NAME, Math.max(name.length, pipeline.length));
  return {
    width: Math.max(BOX.narrowest, letters * LETTER_WIDTH + BOX.padding),
    height: BOX.height,
  };
}

function curveThrough([start, ...rest]: Point[]): string {
  const bends = rest.map(({ x, y }, index) => {
    const next = rest[index + 1];
    if (!next) return `L${x} ${y}`;
    return `Q${x} ${y} ${(x + next.x) / 2} ${(y + next.y) / 2}`;
  });
  return start ? `M${start.x} ${start.y}${bends.join('')}` : '';
}

function signalOf(pipeline: string): string {
  return pipeline.split('/')[0] ?? pipeline;
}

function shortened(name: string): string {
  return name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME - 1)}…` : name;
}
