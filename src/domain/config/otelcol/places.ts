import { groupBy } from '../../collections.js';
import type { ConfigFile } from '../dialect.js';
import type { ConfigLimits } from '../limits.js';
import { Report } from '../report.js';
import { KINDS, type Kind, type Mention } from './outline.js';
import { OutlineReader } from './read.js';
import { wiredOnly } from './requirements.js';
import { locatorAcross, readSources } from './sources.js';

const PLACES_PER_COMPONENT = 20;

export interface ComponentPlace {
  /** As `kind/type`. */
  component: string;
  id: string;
  /** The key of the file. */
  file: string;
  line: number;
}

/** Where files define each component, or failing that, where they wire it. */
export function placeComponents(files: ConfigFile[], limits: ConfigLimits): ComponentPlace[] {
  const { sources } = readSources(files, limits);
  const locate = locatorAcross(sources);
  const placeOf = ([kind, { type, text, offset }]: [Kind, Mention]): ComponentPlace => {
    const { file = '', line } = locate(offset);
    return { component: `${kind}/${type}`, id: text, file, line };
  };

  const outlines = sources.map(({ root }) => new OutlineReader(new Report('')).read(root));
  const defined = outlines.flatMap(({ defined }) =>
    KINDS.flatMap((kind) => defined[kind].ids.map((id) => placeOf([kind, id]))),
  );
  const hasDefinition = new Set(defined.map(({ component }) => component));
  const wired = outlines
    .flatMap((outline) => [...wiredOnly(outline)].map(placeOf))
    .filter(({ component }) => !hasDefinition.has(component));
  const byComponent = groupBy([...defined, ...wired], ({ component }) => component);
  return [...byComponent.values()].flatMap((places) => places.slice(0, PLACES_PER_COMPONENT));
}
