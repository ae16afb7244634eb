import semver from 'semver';

export interface GoModule {
  path: string;
  /** As Go writes it, with the leading `v`. */
  version: string | undefined;
}

const LONGEST_TEXT = 512;
const HOST = /^[a-z0-9][a-z0-9-]*(?:\.[a-z0-9-]+)+$/;
const PATH_ELEMENT = /^[\w~-](?:[\w.~-]*[\w~-])?$/;
/** What Go records for a module that was built from a working copy. */
const NO_VERSION = '(devel)';

/** Reads `path version`, `path@version` or a bare path. Agents send it, so it may be anything. */
export function parseModule(text: string): GoModule | undefined {
  if (text.length > LONGEST_TEXT) return undefined;
  const [path = '', version, ...rest] = text.trim().split(/ +|@/);
  if (rest.length > 0 || !isModulePath(path)) return undefined;
  if (version === undefined || version === NO_VERSION) return { path, version: undefined };
  return isModuleVersion(version) ? { path, version } : undefined;
}

function isModulePath(path: string): boolean {
  const [host = '', ...elements] = path.split('/');
  return HOST.test(host) && elements.every((element) => PATH_ELEMENT.test(element));
}

function isModuleVersion(version: string): boolean {
  return /^v\d[\w.+-]*$/.test(version) && semver.valid(version) !== null;
}
