import { distinct } from '../collections.js';
import { typeByContent } from '../config/dialects.js';
import type { ConfigLimits } from '../config/limits.js';
import { nearest } from '../nearest.js';
import { fieldsOf, readDocuments, type Document } from './documents.js';
import { resolveReference, type RepositoryFile } from './files.js';
import { API_VERSION, KINDS } from './schema.js';

const OUR_LINE = /^\W{0,3}(apiVersion\W+tidegate|kind\W+(Fleet|SampleAgent)\b)/im;
const OTHERS_LINE = /^apiVersion:/m;

export interface Survey {
  /** The paths of the files that declare a fleet or a sample, or that may have been meant to. */
  declarations: string[];
  /** The paths that those refer to. */
  references: string[];
}

/** Sorts a folder's YAML files. Those of other programs are in neither list. */
export function surveyFiles(files: RepositoryFile[], limits: ConfigLimits): Survey {
  const read = files.map((file) => {
    const { documents, error } = readDocuments(file, limits);
    return { file, ours: documents.filter(isOurs), isBroken: error !== undefined };
  });
  const references = new Set(
    read.flatMap(({ file, ours }) =>
      distinct(ours.flatMap(filesNamedBy).map(({ file: to }) => resolveReference(file.path, to))),
    ),
  );
  // Passing over a fleet file that is broken would read as the fleet's removal.
  const mayBeOurs = ({ path, body }: RepositoryFile): boolean =>
    !references.has(path) && (OUR_LINE.test(body) || !isOthers(body));
  const declarations = read
    .filter(({ file, ours, isBroken }) => ours.length > 0 || (isBroken && mayBeOurs(file)))
    .map(({ file }) => file.path);
  return { declarations, references: [...references] };
}

function isOthers(body: string): boolean {
  return OTHERS_LINE.test(body) || typeByContent(body) !== undefined;
}

/** Whether a file is surely one of ours, even if it is broken. */
export function declaresSomething(file: RepositoryFile, limits: ConfigLimits): boolean {
  if (!OUR_LINE.test(file.body) && !file.body.includes(API_VERSION)) return false;
  const { documents, error } = readDocuments(file, limits);
  return documents.some(isOurs) || (error !== undefined && OUR_LINE.test(file.body));
}

/** One mistake in `apiVersion` or `kind` must not hide a fleet. Other programs have Fleets too. */
export function isOurs({ value }: Document): boolean {
  const { apiVersion, kind } = fieldsOf(value);
  const group = typeof apiVersion === 'string' ? apiVersion : '';
  if (/^tidegate/i.test(group) || nearest(group, [API_VERSION])) return true;
  return !group.includes('/') && typeof kind === 'string' && nearest(kind, KINDS) !== undefined;
}

export interface NamedFile {
  config: string;
  file: string;
  /** The rest of its entry, unchecked. */
  fields: Record<string, unknown>;
}

/** Takes what it can, so that the configs of a faulty fleet file are checked in the same run. */
export function filesNamedBy({ value }: Document): NamedFile[] {
  const configs = fieldsOf(fieldsOf(fieldsOf(value).spec).configs);
  return Object.entries(configs).flatMap(([config, entry]) => {
    const { file, ...fields } = fieldsOf(entry);
    return typeof file === 'string' && file !== '' ? { config, file, fields } : [];
  });
}
