import ipaddr from 'ipaddr.js';

/** Some proxies add the port, which differs with each connection. */
const WITH_PORT = /^(?:([\d.]+)|\[(.+)\]):\d+$/;

/** What one client holds: an IPv4 address, or the /64 within which it picks IPv6 addresses. */
export function networkOf(text: string): string {
  const bare = text.replace(WITH_PORT, '$1$2');
  if (!ipaddr.isValid(bare)) return 'unknown';
  const address = ipaddr.process(bare);
  if (address.kind() === 'ipv4') return address.toString();
  return `${ipaddr.IPv6.networkAddressFromCIDR(`${address.toString()}/64`).toString()}/64`;
}
