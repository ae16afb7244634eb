import { endianness, hostname } from 'node:os';

const GO_SYSTEMS: Record<string, string> = { win32: 'windows', sunos: 'solaris' };
const GO_ARCHITECTURES: Record<string, string> = {
  x64: 'amd64',
  ia32: '386',
  ppc64: endianness() === 'LE' ? 'ppc64le' : 'ppc64',
};

/** In Go's spelling, which collectors report and their release assets are named by. */
export function hostAttributes(): Record<string, string> {
  return {
    'host.name': hostname(),
    'os.type': GO_SYSTEMS[process.platform] ?? process.platform,
    'host.arch': GO_ARCHITECTURES[process.arch] ?? process.arch,
  };
}
