export function ComparisonTab(): null {
  return null;
}
