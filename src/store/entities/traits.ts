import { bigint, flag, key, optional, partOf, table, text, uuid } from './table.js';

// Triggers write these two tables. `cohorts.ts` says what they are for.

interface TraitsRow {
  agentId: string;
  /** A digest. It takes all 64 bits, so it is compared in SQL and never read. */
  traits: string;
}

interface AgentTraitsRow extends TraitsRow {
  fleet: string | null;
  type: string;
  /** Of its attributes' values. */
  onlyStrings: boolean;
}

export const AgentTraits = table<AgentTraitsRow>(
  'agent_traits',
  { agentId: key(uuid), traits: bigint, fleet: optional(text), type: text, onlyStrings: flag },
  {
    indices: [{ name: 'agent_traits_fleet', columns: ['fleet'] }],
    foreignKeys: [partOf('agent_traits_agent', 'agentId', 'agents', 'id')],
  },
);

export const StatusTraits = table<
  TraitsRow & { connected: boolean; healthy: boolean | null; gatewayId: string }
>(
  'status_traits',
  { agentId: key(uuid), traits: bigint, connected: flag, healthy: optional(flag), gatewayId: text },
  { foreignKeys: [partOf('status_traits_agent', 'agentId', 'agents', 'id')] },
);
