export function BundlePage(): null {
  return null;
}
