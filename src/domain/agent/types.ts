import { z } from 'zod';

export const agentTypeSchema = z.enum(['otelcol', 'vector', 'telegraf', 'fluent-bit', 'refinery']);
export type AgentType = z.infer<typeof agentTypeSchema>;

export const DEFAULT_AGENT_TYPE: AgentType = 'otelcol';

export const agentKindSchema = z.enum(['collector', 'bridge', 'updater', 'unknown']);
export type AgentKind = z.infer<typeof agentKindSchema>;

export const bridgeModeSchema = z.enum(['operator', 'standalone', 'unknown']);
export type BridgeMode = z.infer<typeof bridgeModeSchema>;

export type Attributes = Record<string, unknown>;
