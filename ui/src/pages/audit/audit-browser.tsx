export function AuditBrowser(): null {
  return null;
}
