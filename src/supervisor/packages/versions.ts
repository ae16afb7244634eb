/** By the leading x.y.z: a custom build of 0.160.0 may call itself `v0.160.0-acme`. */
export function sameVersion(a: string | undefined, b: string | undefined): boolean {
  return !!a && !!b && releaseOf(a) === releaseOf(b);
}

function releaseOf(version: string): string {
  return /^v?(\d+\.\d+\.\d+)/.exec(version)?.[1] ?? version;
}
