import { distance } from 'fastest-levenshtein';
import { RENAMES } from '../build/renames-table.js';

// Changelogs name a component by its type, old or new, or by the folder of its module. All names
// here are squashed, since most renames only add underscores.

/** Folders that are not named after their component's type, as `kind/type`: folder. */
const FOLDERS: Record<string, string> = {
  'receiver/awscontainerinsightreceiver': 'awscontainerinsight',
  'receiver/nsxt': 'nsx',
  'receiver/podmanstats': 'podman',
  'receiver/prometheussimple': 'simpleprometheus',
  'receiver/receivercreator': 'creator',
  'processor/logdedup': 'logdeduplication',
  'exporter/alibabacloudlogservice': 'alibabacloud',
  'exporter/prometheusremotewrite': 'prw',
  'extension/asapclient': 'asapauth',
  'extension/dbstorage': 'storage',
  'extension/filestorage': 'storage',
  'extension/memoryballast': 'ballast',
  'extension/oauth2client': 'oauth2clientauth',
  'extension/oidc': 'oidcauth',
  'extension/redisstorage': 'storage',
};

/** Components that run another one inside, with the same settings. */
const WRAPPED: Record<string, string[]> = {
  'exporter/loadbalancing': ['otlp', 'otlpgrpc'],
  'receiver/prometheussimple': ['prometheus'],
};

/** A label such as `extension/observer` stands for all extensions whose type ends so. */
const FAMILIES = ['observer', 'encoding'];

const OTTL_USERS = [
  ...['transform', 'filter', 'tailsampling', 'logdedup'].map((type) => `processor/${type}`),
  ...['routing', 'count', 'sum', 'signaltometrics'].map((type) => `connector/${type}`),
];

const STANZA_RECEIVERS = [
  'filelog',
  'journald',
  'namedpipe',
  'otlpjsonfile',
  'syslog',
  'tcplog',
  'udplog',
  'windowseventlog',
];

/** Libraries whose language users write in the settings of these components. */
export const LIBRARY_USERS = new Map([
  ['ottl', OTTL_USERS],
  ['stanza', [...STANZA_RECEIVERS.map((type) => `receiver/${type}`), 'processor/logstransform']],
]);

const RENAMED = Object.entries(RENAMES).flatMap(([kind, renames]) =>
  renames.map(({ from, to }) => [squash(`${kind}/${from}`), squash(`${kind}/${to}`)]),
);

export function squash(name: string): string {
  return name.toLowerCase().replace(/[_-]/g, '');
}

/** All that a changelog may call a component, as `kind/name`. `modules` are its builds' paths. */
export function namesOf(component: string, modules: string[] = []): Set<string> {
  const own = squash(component);
  const [kind = '', type = ''] = own.split('/');
  const spellings = [own, ...RENAMED.filter((pair) => pair.includes(own)).flat()];
  const folders = [
    ...spellings.flatMap((name) => FOLDERS[name] ?? []),
    ...(WRAPPED[own] ?? []),
    ...modules.map((path) => squash(path.split('/').at(-1) ?? '').replace(kind, '')),
    ...FAMILIES.filter((family) => kind === 'extension' && type.endsWith(family)),
  ];
  return new Set([...spellings, ...folders.map((folder) => `${kind}/${folder}`)]);
}

/** The names that certainly stand for a component: those that upstream renamed, and `built`. */
export function knownNames(built: string[]): Set<string> {
  return new Set([...RENAMED.flat(), ...built.map(squash)]);
}

/** Whether one `kind/name` could be the other, cut short or mistyped. */
export function resembles(one: string, other: string): boolean {
  const [kind, name = ''] = one.split('/');
  const [otherKind, otherName = ''] = other.split('/');
  if (kind !== otherKind || name === '' || otherName === '') return false;
  if (name.startsWith(otherName) || otherName.startsWith(name)) return true;
  return distance(name, otherName) <= (name.length < 8 ? 1 : 2);
}
