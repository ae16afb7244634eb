import type { Fields } from '../../domain/operator/bundle/fields.js';
import type { BundleFile } from '../../domain/operator/bundle/files.js';
import type { BundleSummary, InstallState, ObservedCrd } from '../../domain/operator/model.js';
import { bigint, flag, json, key, optional, partOf, table, text, time } from './table.js';

export interface BundleRow extends BundleSummary {
  id: string;
  digest: string;
  fields: Fields;
  files: BundleFile[];
  createdBy: string;
  createdAt: Date;
}

export const OperatorBundles = table<BundleRow>(
  'operator_bundles',
  {
    id: key(text),
    kind: text,
    package: text,
    version: text,
    provides: json,
    conversion: text,
    manages: json,
    requires: json,
    warnings: json,
    digest: text,
    fields: json,
    files: json,
    createdBy: text,
    createdAt: time,
  },
  {
    indices: [
      { name: 'operator_bundles_version', columns: ['package', 'kind', 'version'], unique: true },
    ],
  },
);

export interface ClusterRow {
  name: string;
  approval: boolean;
  secretHash: string;
  /** What its first report said, so that a sync with the wrong kubeconfig is turned away. */
  identity: string | null;
  /** Changes with its installs, and with the step that it is given. */
  revision: number;
  /** The plan that is running. */
  proposal: string | null;
  crds: ObservedCrd[];
  problems: string[];
  reportedAt: Date | null;
  createdAt: Date;
}

export const Clusters = table<ClusterRow>(
  'clusters',
  {
    name: key(text),
    approval: flag,
    secretHash: text,
    identity: optional(text),
    revision: bigint,
    proposal: optional(text),
    crds: json,
    problems: json,
    reportedAt: optional(time),
    createdAt: time,
  },
  { indices: [{ name: 'clusters_secret', columns: ['secretHash'], unique: true }] },
);

interface InstallRow {
  cluster: string;
  package: string;
  /** Where it runs: for an API, the namespace of all APIs. */
  namespace: string;
  bundle: string;
  state: InstallState;
}

export const OperatorInstalls = table<InstallRow>(
  'operator_installs',
  { cluster: key(text), package: key(text), namespace: key(text), bundle: text, state: text },
  {
    foreignKeys: [
      partOf('operator_installs_cluster', 'cluster', 'clusters', 'name'),
      {
        name: 'operator_installs_bundle',
        target: 'operator_bundles',
        columnNames: ['bundle'],
        referencedColumnNames: ['id'],
        onUpdate: 'CASCADE',
      },
    ],
  },
);
