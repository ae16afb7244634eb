export function UsersTab(): null {
  return null;
}
