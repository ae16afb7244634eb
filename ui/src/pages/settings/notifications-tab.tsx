export function NotificationsTab(): null {
  return null;
}
