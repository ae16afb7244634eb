export function ReleaseListTab(): null {
  return null;
}
