/** The bits by which an OpAMP agent says what it can do. */
export const AgentCapability = {
  ReportsStatus: 0x1,
  AcceptsRemoteConfig: 0x2,
  ReportsEffectiveConfig: 0x4,
  AcceptsPackages: 0x8,
  ReportsPackageStatuses: 0x10,
  ReportsOwnTraces: 0x20,
  ReportsOwnMetrics: 0x40,
  ReportsOwnLogs: 0x80,
  AcceptsOpAMPConnectionSettings: 0x100,
  AcceptsOtherConnectionSettings: 0x200,
  AcceptsRestartCommand: 0x400,
  ReportsHealth: 0x800,
  ReportsRemoteConfig: 0x1000,
  ReportsHeartbeat: 0x2000,
  ReportsAvailableComponents: 0x4000,
  ReportsConnectionSettingsStatus: 0x8000,
} as const;

export type CapabilityName = keyof typeof AgentCapability;

export function can(agent: { capabilities: number }, name: CapabilityName): boolean {
  return (agent.capabilities & AgentCapability[name]) !== 0;
}

export function capabilityNames(agent: { capabilities: number }): CapabilityName[] {
  return (Object.keys(AgentCapability) as CapabilityName[]).filter((name) => can(agent, name));
}
