export function ReleasesPage(): null {
  return null;
}
