import type { ConfigPolicy } from '#api';
import type { Option } from '../../kit/fields';

export const POLICY_MEANINGS: Record<ConfigPolicy, string> = {
  keep: 'Keep what each runs now',
  deploy: 'Deploy what the fleet serves, and confirm it',
  follow: 'Follow the fleet, without confirmation',
  restore: 'Restore what each ran before it joined',
};

export function policyOptions(...policies: ConfigPolicy[]): Option<ConfigPolicy>[] {
  return policies.map((policy) => [policy, POLICY_MEANINGS[policy]]);
}
