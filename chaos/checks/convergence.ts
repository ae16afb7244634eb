/** Each agent runs its fleet's default, Tidegate shows just that, and every process is ready. */
export function checkConvergence({ agents, defaults, processes, stored }) {
  const shownById = new Map(stored.agents.map((shown) => [shown.id, shown]));
  const ids = new Set(agents.map(({ id }) => id));
  const strangers = stored.agents.filter(({ id }) => !ids.has(id));
  const unready = processes.filter(({ trouble }) => trouble);
  return [
    ...unready.map(({ name, trouble }) => `${name} is not ready: ${trouble}`),
    ...strangers.map(({ id, name }) => `${name} has a second record, ${id}.`),
    ...agents.flatMap((agent) => {
      const lag = lagOf(agent, defaults[agent.fleet], shownById.get(agent.id));
      return lag ? `${agent.name} (${agent.id}) ${lag}.` : [];
    }),
  ];
}

function lagOf(agent, version, shown) {
  if (!agent.connected) return `is not connected: ${agent.lastError}`;
  if (agent.running !== version.label) return `runs ${agent.running}, not ${version.label}`;
  if (!shown) return 'has no record';
  if (shown.fleet !== agent.fleet) return `is shown in ${shown.fleet}, not in ${agent.fleet}`;
  if (!shown.online) return 'is shown as offline';
  if (!shown.healthy) return 'is shown as unhealthy';
  const { desired, running, status } = shown.config;
  const isInSync = desired === version.id && running === version.id && status === 'applied';
  return isInSync ? undefined : `is shown with ${JSON.stringify(shown.config)}`;
}
