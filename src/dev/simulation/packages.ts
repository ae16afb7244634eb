import type { PackageOffer, PackageStatus, PackageStatuses } from '../../opamp/messages.js';
import { AgentCapability } from '../../opamp/protocol.js';

export const PACKAGE_CAPABILITIES =
  AgentCapability.AcceptsPackages | AgentCapability.ReportsPackageStatuses;

/** What a simulated agent makes of a package. It downloads nothing. */
export type InstallOutcome = 'install' | 'hang' | { fail: string };

export function statusesOf(
  offer: PackageOffer,
  status: PackageStatus['status'],
  error = '',
): PackageStatuses {
  const isInstalled = status === 'installed';
  const packages = offer.packages.map(({ name, version, hash }) => ({
    name,
    status,
    hasVersion: isInstalled ? version : '',
    hasHash: isInstalled ? hash : Buffer.alloc(0),
    offeredVersion: version,
    offeredHash: hash,
    error,
  }));
  return { hash: offer.hash, packages, error: '' };
}
