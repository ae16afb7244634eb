/** Every change that the API acknowledged was made exactly once, and what it made is still there. */
export function checkAcknowledged({ writes, versions, rollouts, moves, stored }) {
  const breaches = [];
  const made = stored.audit.filter(({ outcome }) => outcome === 'succeeded');
  for (const { action, path, key } of writes) {
    const times = made.filter((event) => event.action === action && event.reason === key).length;
    if (times !== 1) breaches.push(`POST ${path} with the key ${key} was made ${times} times.`);
  }
  for (const { id, label, body } of versions) {
    if (stored.versions[id]?.files[0].body === body) continue;
    breaches.push(`Version ${id} (${label}) is not stored as it was saved.`);
  }
  for (const { id } of rollouts) {
    if (!stored.rollouts[id]) breaches.push(`Rollout ${id} is gone.`);
  }
  for (const { id } of moves) {
    if (!stored.proposals[id]?.reviewer) breaches.push(`Proposal ${id}, or its review, is gone.`);
  }
  return breaches;
}
