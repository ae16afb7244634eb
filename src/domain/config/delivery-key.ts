export function deliveryKey(agentType: string, body: string): string {
  const opensSection = /^\s*\[[^\n]*\]\s*$/m.test(body) && !/^[\w-]+:(\s|$)/m.test(body);
  if (agentType === 'telegraf' || (agentType === 'vector' && opensSection)) return 'tidegate.toml';
  const isClassic = agentType === 'fluent-bit' && (opensSection || /^\s*@include\b/im.test(body));
  return isClassic ? 'tidegate.conf' : 'tidegate.yaml';
}
