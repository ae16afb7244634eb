import { createContext, use } from 'react';
import type { Authority, CallerView } from '#api';

export const UserContext = createContext<CallerView | undefined>(undefined);

export function useUser(): CallerView {
  const user = use(UserContext);
  if (!user) throw new Error('A page was shown before anyone had signed in.');
  return user;
}

/** Why the user may not do this, or undefined if they may. The server has the last word. */
export function refusalFor(
  { role, owns }: CallerView,
  authority: Authority,
  fleet: string | null = null,
): string | undefined {
  const ownersMay = fleet !== null && authority !== 'administer';
  if (role === 'admin' || (ownersMay && owns.includes(fleet))) return undefined;
  if (authority === 'operate' && role === 'operator') return undefined;
  const roles = authority === 'operate' ? 'an operator or an admin' : 'an admin';
  const owner = ownersMay ? `an owner of ${fleet}, or ` : '';
  return `This needs ${owner}${roles}. Your role is ${role}.`;
}

export function useRefusal(authority: Authority, fleet?: string | null): string | undefined {
  return refusalFor(useUser(), authority, fleet);
}

/** Users of single sign-on manage their own API tokens. `holder` is left out for other tokens. */
export function useTokenRefusal(holder?: string): string | undefined {
  const user = useUser();
  const isOwn = user.source === 'oidc' && user.name === holder;
  return isOwn ? undefined : refusalFor(user, 'administer');
}

/** Why the user may not read the audit events of this fleet, or those of any fleet. */
export function useAuditRefusal(fleet?: string | null): string | undefined {
  const { role, owns } = useUser();
  const isOwner = fleet === undefined ? owns.length > 0 : fleet !== null && owns.includes(fleet);
  if (role !== 'viewer' || isOwner) return undefined;
  return 'Audit events are for operators, admins and the owners of a fleet. Your role is viewer.';
}
