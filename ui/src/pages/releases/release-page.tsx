export function ReleasePage(): null {
  return null;
}
