import type { opamp } from '../generated/opamp.js';
import type { ConfigFile } from '../messages.js';
import { viewBytes } from './scalars.js';

/** Bodies are views of the received bytes, not copies. Of a repeated key, the last one counts. */
export function readConfigFiles(map: opamp.IAgentConfigMap | null | undefined): ConfigFile[] {
  const files = new Map<string, ConfigFile>();
  for (const entry of map?.configMap ?? []) {
    const key = entry.key ?? '';
    const contentType = entry.value?.contentType ?? '';
    files.set(key, { key, body: viewBytes(entry.value?.body), contentType });
  }
  return [...files.values()];
}

export function writeConfigFiles(files: ConfigFile[]): opamp.IAgentConfigMap {
  return {
    configMap: files.map(({ key, body, contentType }) => ({ key, value: { body, contentType } })),
  };
}
