import ipaddr from 'ipaddr.js';
import { z } from 'zod';

type Address = ipaddr.IPv4 | ipaddr.IPv6;

/** All of IPv6 that is routed in public. */
const GLOBAL_UNICAST = ipaddr.IPv6.parseCIDR('2000::/3');
const NAT64 = ipaddr.IPv6.parseCIDR('64:ff9b::/96');

const RANGE_NAMES: Record<string, string> = {
  loopback: 'loopback',
  private: 'private',
  uniqueLocal: 'private',
  carrierGradeNat: 'private',
  linkLocal: 'link-local',
};

export const cidrSchema = z.union(
  [z.cidrv4(), z.cidrv6()],
  'Give a range of addresses, such as 10.20.0.0/16, 10.20.0.7/32 or fd00::/8.',
);

export interface OutboundPolicy {
  allowedCidrs: string[];
  allowsLoopback: boolean;
}

/** Why Tidegate will not connect to this IP address. Nothing, if it will. */
export function refusalOf(text: string, policy: OutboundPolicy): string | undefined {
  const address = innerAddress(ipaddr.parse(text.replace(/%.*/, '')));
  const range = rangeOf(address);
  if (range === 'unicast') return undefined;
  if (range === 'loopback' && policy.allowsLoopback) return undefined;
  if (policy.allowedCidrs.some((cidr) => contains(cidr, address))) return undefined;
  return (
    `The outbound policy refuses ${address.toString()}, a ${RANGE_NAMES[range] ?? 'reserved'} address. ` +
    'If Tidegate should reach it, add its range to outbound.allowedCidrs.'
  );
}

/** An IPv6 address that stands for an IPv4 one is judged as that, and opened by IPv4 ranges only. */
function innerAddress(address: Address): Address {
  if (address instanceof ipaddr.IPv4) return address;
  const bytes = address.toByteArray();
  if (address.isIPv4MappedAddress() || address.match(NAT64))
    return new ipaddr.IPv4(bytes.slice(12));
  return address.range() === '6to4' ? new ipaddr.IPv4(bytes.slice(2, 6)) : address;
}

function rangeOf(address: Address): string {
  const range = address.range();
  const isUnassigned = address instanceof ipaddr.IPv6 && !address.match(GLOBAL_UNICAST);
  return range === 'unicast' && isUnassigned ? 'reserved' : range;
}

function contains(cidr: string, address: Address): boolean {
  const [network, bits] = ipaddr.parseCIDR(cidr);
  return network.kind() === address.kind() && address.match(network, bits);
}
