const folder = (...names) => `^src/(${names.join('|')})/`;

const ROLES = ['api', 'gateway', 'activities'];

const SERVER_PACKAGES =
  '^node_modules/(@temporalio|@octokit|octokit|express|typeorm|pg|pino|piscina|prom-client)/';
/** All that the host side shares with the rest, besides the wire and the domain. */
const HOST_HELPERS = '^src/(system/|server/version\\.ts$)';

module.exports = {
  forbidden: [
    {
      name: 'no-cycles',
      severity: 'error',
      from: {},
      to: { circular: true, viaOnly: { dependencyTypesNot: ['type-only'] } },
    },
    {
      name: 'domain-imports-no-other-folder',
      severity: 'error',
      from: { path: folder('domain') },
      to: { path: '^src/', pathNot: folder('domain') },
    },
    {
      name: 'domain-does-no-io',
      severity: 'error',
      from: { path: folder('domain') },
      to: { dependencyTypes: ['core'], pathNot: '^(node:)?(crypto|buffer)$' },
    },
    {
      name: 'workflows-import-only-domain-and-activity-types',
      severity: 'error',
      from: { path: folder('workflows') },
      to: { path: '^src/', pathNot: folder('workflows', 'domain', 'activities') },
    },
    {
      name: 'workflows-do-not-run-activity-code',
      severity: 'error',
      from: { path: folder('workflows') },
      to: { path: folder('activities'), dependencyTypesNot: ['type-only'] },
    },
    ...ROLES.map((role) => ({
      name: `${role}-imports-no-other-role`,
      severity: 'error',
      from: { path: folder(role) },
      to: { path: folder(...ROLES.filter((other) => other !== role)) },
    })),
    {
      name: 'the-wire-knows-only-the-domain',
      severity: 'error',
      from: { path: folder('opamp') },
      to: { path: '^src/', pathNot: folder('opamp', 'domain') },
    },
    {
      name: 'the-system-knows-only-the-domain',
      severity: 'error',
      from: { path: folder('system') },
      to: { path: '^src/', pathNot: folder('system', 'domain') },
    },
    {
      name: 'the-store-knows-only-the-domain',
      severity: 'error',
      from: { path: folder('store') },
      to: { path: '^src/', pathNot: folder('store', 'domain') },
    },
    {
      name: 'the-cluster-side-knows-only-the-domain',
      severity: 'error',
      from: { path: folder('cluster') },
      to: { path: '^src/', pathNot: folder('cluster', 'domain') },
    },
    {
      name: 'only-the-cluster-side-speaks-to-kubernetes',
      severity: 'error',
      from: { pathNot: [folder('cluster'), '^src/cli/operators/sync\\.ts$'] },
      to: { path: ['^node_modules/@kubernetes/', folder('cluster')] },
    },
    {
      name: 'integrations-know-only-the-domain',
      severity: 'error',
      from: { path: folder('integrations') },
      to: { path: '^src/', pathNot: folder('integrations', 'domain') },
    },
    {
      name: 'commands-do-not-know-their-callers',
      severity: 'error',
      from: { path: folder('commands') },
      to: { path: '^src/', pathNot: folder('commands', 'store', 'offload', 'domain') },
    },
    {
      name: 'the-supervisor-knows-only-the-wire-and-the-domain',
      severity: 'error',
      from: { path: folder('supervisor') },
      to: { path: '^src/', pathNot: [folder('supervisor', 'opamp', 'domain'), HOST_HELPERS] },
    },
    {
      name: 'the-supervisor-reaches-no-package-of-the-server',
      severity: 'error',
      from: { path: folder('supervisor') },
      to: { path: SERVER_PACKAGES, reachable: true },
    },
    {
      name: 'the-cli-sees-only-the-types-of-the-api',
      severity: 'error',
      from: { path: folder('cli') },
      to: { path: folder('api'), dependencyTypesNot: ['type-only'] },
    },
    {
      name: 'the-ui-knows-only-the-api',
      severity: 'error',
      from: { path: '^ui/' },
      to: { path: '^src/', pathNot: '^src/api/types\\.ts$' },
    },
    {
      name: 'the-ui-runs-no-code-of-the-server',
      severity: 'error',
      from: { path: '^ui/' },
      to: { path: '^src/', dependencyTypesNot: ['type-only'] },
    },
  ],
  options: {
    tsPreCompilationDeps: true,
    tsConfig: { fileName: 'tsconfig.json' },
    doNotFollow: { path: 'node_modules|generated' },
  },
};
