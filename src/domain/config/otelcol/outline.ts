import type { Id } from './id.js';
import type { Place } from '../report.js';

export const KINDS = ['receiver', 'processor', 'exporter', 'connector', 'extension'] as const;
export type Kind = (typeof KINDS)[number];

/** An id at the place where the file spells it. */
export interface Mention extends Id, Place {}

/** The ids of one section or list. */
export interface Group<Member = Mention> extends Place {
  ids: Member[];
  /** False when a reference, or a mistake that is already reported, may conceal more. */
  complete: boolean;
}

export interface Pipeline extends Mention {
  lists: Record<'receiver' | 'processor' | 'exporter', Group>;
}

/** What a collector config defines and wires, without the components' own settings. */
export interface Outline {
  defined: Record<Kind, Group>;
  enabledExtensions: Group;
  pipelines: Group<Pipeline>;
  /** Where references stand in for structure. */
  hidden: Place[];
}

export function textsOf({ ids }: Group): Set<string> {
  return new Set(ids.map(({ text }) => text));
}

/** Every list that puts components to use, with the kind that it asks for. */
export function wiringOf({ enabledExtensions, pipelines }: Outline): [Kind, Group][] {
  const lists = pipelines.ids.flatMap(({ lists }): [Kind, Group][] => [
    ['receiver', lists.receiver],
    ['processor', lists.processor],
    ['exporter', lists.exporter],
  ]);
  return [['extension', enabledExtensions], ...lists];
}

export function admitsConnectors(kind: Kind): boolean {
  return kind === 'receiver' || kind === 'exporter';
}
