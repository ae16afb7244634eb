export function ImpactTab(): null {
  return null;
}
