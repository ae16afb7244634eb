import type { opamp } from '../generated/opamp.js';
import type { Package, PackageOffer, PackageStatus, PackageStatuses } from '../messages.js';
import { copyBytes } from './scalars.js';

/** Both in the order of their numbers on the wire. */
const TYPES = ['top_level', 'addon'] as const;
const STATUSES = ['installed', 'pending', 'installing', 'failed', 'downloading'] as const;

export function readPackageOffer(wire: opamp.IPackagesAvailable): PackageOffer {
  return {
    hash: copyBytes(wire.allPackagesHash),
    packages: (wire.packages ?? []).map(readPackage),
  };
}

function readPackage({ key, value }: opamp.IPackageAvailableEntry): Package {
  const offered: Package = {
    name: key ?? '',
    type: TYPES[value?.type ?? 0] ?? 'addon',
    version: value?.version ?? '',
    hash: copyBytes(value?.hash),
  };
  if (value?.file) {
    offered.file = {
      url: value.file.downloadUrl ?? '',
      contentHash: copyBytes(value.file.contentHash),
      signature: copyBytes(value.file.signature),
    };
  }
  return offered;
}

export function writePackageOffer(offer: PackageOffer): opamp.IPackagesAvailable {
  const packages = offer.packages.map(({ name, type, version, hash, file }) => ({
    key: name,
    value: {
      type: TYPES.indexOf(type),
      version,
      hash,
      file: file && {
        downloadUrl: file.url,
        contentHash: file.contentHash,
        signature: file.signature,
      },
    },
  }));
  return { packages, allPackagesHash: offer.hash };
}

export function readPackageStatuses(wire: opamp.IPackageStatuses): PackageStatuses {
  return {
    hash: copyBytes(wire.serverProvidedAllPackagesHash),
    packages: (wire.packages ?? []).map(readPackageStatus),
    error: wire.errorMessage ?? '',
  };
}

function readPackageStatus({ key, value }: opamp.IPackageStatusEntry): PackageStatus {
  return {
    name: key ?? '',
    // A status that a later protocol adds must not read as success.
    status: STATUSES[value?.status ?? 0] ?? 'pending',
    hasVersion: value?.agentHasVersion ?? '',
    hasHash: copyBytes(value?.agentHasHash),
    offeredVersion: value?.serverOfferedVersion ?? '',
    offeredHash: copyBytes(value?.serverOfferedHash),
    error: value?.errorMessage ?? '',
  };
}

export function writePackageStatuses(statuses: PackageStatuses): opamp.IPackageStatuses {
  const packages = statuses.packages.map((each) => ({
    key: each.name,
    value: {
      name: each.name,
      status: STATUSES.indexOf(each.status),
      agentHasVersion: each.hasVersion,
      agentHasHash: each.hasHash,
      serverOfferedVersion: each.offeredVersion,
      serverOfferedHash: each.offeredHash,
      errorMessage: each.error,
    },
  }));
  return { packages, serverProvidedAllPackagesHash: statuses.hash, errorMessage: statuses.error };
}
