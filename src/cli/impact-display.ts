import type { ImpactView } from '../api/views/impact.js';
import { counted } from '../domain/text.js';
import { offerNotes, printEntries, printSampleMark, printUnknown } from './changes-display.js';
import type { Detail } from './changes-display.js';
import { print, printFields, printHeading } from './output.js';
import { oneLine } from './printable.js';

type Use = ImpactView['affected'][number]['uses'][number];

const SERVED_BY: Record<Use['source'], string> = {
  default: '',
  rollout: ' (in a rollout)',
  flag: ' (under a flag)',
  pin: ' (pinned)',
  tap: '',
};

export function printImpact(impact: ImpactView, detail: Detail): void {
  const { fleet, from, to, affected, everyone, unrecognised, gaps } = impact;
  printSampleMark(impact.sample);
  if (!isUpgrade(impact)) {
    print(`From ${from} to ${to} is no upgrade for fleet ${fleet}, so no changelog was looked at.`);
    return printGaps(gaps);
  }
  print(`Upgrade of fleet ${fleet} from ${from} to ${to}`);
  printEntries('Components that the fleet uses', affected, { notes: true }, ({ uses }) =>
    uses.map(placeOf),
  );
  printEntries('For everyone', everyone, detail);
  printEntries('Component not recognised, so these may apply', unrecognised, detail);
  printUnknown(impact.unknown);
  printGaps(gaps);
  printSummary(impact);
  offerNotes([...everyone, ...unrecognised], detail);
}

export function isUpgrade({ from, to }: { from: string; to: string }): boolean {
  return to.localeCompare(from, 'en', { numeric: true }) > 0;
}

export function placeOf({ component, id, config, file, line, source }: Use): string {
  if (source === 'tap') return `${component}, which the export tap adds`;
  const name = id === null ? component : `${component} as "${id}"`;
  const place = [config + SERVED_BY[source], file, line === null ? null : `line ${line}`];
  return `${name} in ${place.filter(Boolean).join(', ')}`;
}

function printGaps(gaps: string[]): void {
  if (gaps.length === 0) return;
  printHeading('Not checked: the fleet may be affected by more');
  for (const gap of gaps) print(`  ${oneLine(gap)}`);
}

function printSummary(impact: ImpactView): void {
  const { affected, everyone, unrecognised, unrelated, complete } = impact;
  const tally = (entries: { kind: string }[]): string => {
    if (entries.length === 0) return complete ? 'none' : 'unknown';
    const breaking = entries.filter(({ kind }) => kind === 'breaking').length;
    const counts = [
      breaking > 0 && counted(breaking, 'breaking change'),
      breaking < entries.length && counted(entries.length - breaking, 'deprecation'),
    ];
    return (complete ? '' : 'at least ') + counts.filter(Boolean).join(' and ');
  };
  printHeading(complete ? 'Summary' : 'Summary, which is incomplete');
  const others = complete ? 'that the fleet does not use' : 'not seen in its configs';
  const tallies = {
    'Used components': tally(affected),
    Everyone: tally(everyone),
    'Not recognised': tally(unrecognised),
    Unrelated: `${unrelated} left out, on components ${others}`,
  };
  printFields(tallies, '  ');
}
