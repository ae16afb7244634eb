export function VersionPage(): null {
  return null;
}
