export { AgentCapability } from '../domain/agent/capabilities.js';

export const DEFAULT_OPAMP_PATH = '/v1/opamp';
export const OPAMP_CONTENT_TYPE = 'application/x-protobuf';

export const ServerCapability = {
  AcceptsStatus: 0x1,
  OffersRemoteConfig: 0x2,
  AcceptsEffectiveConfig: 0x4,
  OffersPackages: 0x8,
  AcceptsPackagesStatus: 0x10,
  OffersConnectionSettings: 0x20,
  AcceptsConnectionSettingsRequest: 0x40,
} as const;

export const AgentFlag = {
  RequestInstanceUid: 0x1,
} as const;

export const ServerFlag = {
  ReportFullState: 0x1,
  ReportAvailableComponents: 0x2,
} as const;
