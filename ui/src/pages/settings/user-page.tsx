export function UserPage(): null {
  return null;
}
