import { can } from '../domain/agent/capabilities.js';
import type { Install } from '../domain/agent/status.js';
import { PACKAGE_NAME, type PackageOrder } from '../domain/upgrade/model.js';
import type { PackageOffer, PackageStatuses } from '../opamp/messages.js';
import { cleanError } from './health-tree.js';
import type { Session } from './session.js';

const NO_CAUSE = 'The install failed, and the agent gave no cause.';

/** Until the installer has said how it ended, an order goes out on each connection and each poll. */
export function dueOrderOf(session: Session): PackageOrder | undefined {
  const { orders, status, link } = session;
  const order = orders?.package;
  if (!order || !can(status, 'AcceptsPackages')) return undefined;
  const install = status.install?.hash === order.hash ? status.install : undefined;
  if (install && install.state !== 'busy') return undefined;
  if (session.sentPackage !== order.hash) return order;
  // Our reply to a poll may have been lost.
  const isUnanswered = !install && can(status, 'ReportsPackageStatuses') && !session.wasPrompted;
  return link.transport === 'http' && isUnanswered ? order : undefined;
}

export function packageOfferOf({ hash, version, file }: PackageOrder): PackageOffer {
  const offered = {
    name: PACKAGE_NAME,
    type: 'top_level' as const,
    version,
    hash: Buffer.from(hash, 'hex'),
    file: file
      ? { url: file.url, contentHash: Buffer.from(file.sha256, 'hex'), signature: Buffer.alloc(0) }
      : undefined,
  };
  return { hash: offered.hash, packages: [offered] };
}

export function takePackageStatuses({ status }: Session, statuses: PackageStatuses): void {
  // Clients built on opamp-go send an empty one at every start.
  if (statuses.hash.length === 0) return;
  const install = installOf(statuses);
  const { hash, state, error } = status.install ?? {};
  if (install.hash !== hash || install.state !== state || install.error !== error) {
    status.install = install;
  }
}

function installOf({ hash, packages, error }: PackageStatuses): Install {
  const ours = packages.find(({ name }) => name === PACKAGE_NAME);
  const offer = hash.toString('hex', 0, 64);
  if (ours?.status === 'failed' || error !== '') {
    return { hash: offer, state: 'failed', error: cleanError(ours?.error || error) || NO_CAUSE };
  }
  return { hash: offer, state: ours?.status === 'installed' ? 'installed' : 'busy', error: '' };
}
