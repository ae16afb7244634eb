export function ConfigPage(): null {
  return null;
}
