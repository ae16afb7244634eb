import { z } from 'zod';
import { AGENT_TYPES } from '../config/dialects.js';

// The registry brings the parsers with it, so workflows and the CLI's start-up import only types.
export const agentTypeSchema = z.enum(AGENT_TYPES);
export type AgentType = z.infer<typeof agentTypeSchema>;

export const DEFAULT_AGENT_TYPE: AgentType = 'otelcol';

export const agentIdSchema = z.guid('An agent id is a UUID.').toLowerCase();

export const agentKindSchema = z.enum(['collector', 'bridge', 'updater', 'unknown']);
export type AgentKind = z.infer<typeof agentKindSchema>;

export const bridgeModeSchema = z.enum(['operator', 'standalone', 'unknown']);
export type BridgeMode = z.infer<typeof bridgeModeSchema>;

export type Attributes = Record<string, unknown>;
