import { basename } from 'node:path';
import type { RemoteConfig } from '../opamp/messages.js';
import type { Agent } from './agent.js';
import type { Layout } from './config/layout.js';
import { filesOf, type OfferedFile } from './config/offer.js';
import { validate } from './config/validate.js';
import type { Host } from './host.js';
import { ReloadRefused } from './process/come-up.js';
import type { Settings } from './settings.js';

/** Runs the agent on an offer. Rejects with the cause, once the last good config is back. */
export async function applyConfig(host: Host, agent: Agent, offer: RemoteConfig): Promise<void> {
  const { settings, folder, binaries } = host;
  const files = filesOf(offer.files, settings.configPath);
  await folder.assertWritable(files);
  const layout = await folder.layoutOf(files);
  assertIncluded(settings, layout, files);

  if (agent.runs(layout)) {
    await folder.switchTo(files);
    return folder.commit(offer.hash, files);
  }

  const build = await binaries.choose();
  await validate(host, build.path, layout);
  try {
    const reloads = agent.canReload(build, layout);
    if (!reloads) await agent.stop();
    await folder.switchTo(files);
    await (reloads ? agent.reload(build, layout) : agent.start(build, layout));
    await folder.commit(offer.hash, files);
  } catch (error) {
    if (error instanceof ReloadRefused) {
      agent.carryOn();
      await folder.restore();
    } else {
      await agent.restart();
    }
    throw error;
  }
}

/** An offer that the agent would never read must not count as applied. */
function assertIncluded(settings: Settings, layout: Layout, files: OfferedFile[]): void {
  const names = files.map(({ name }) => name);
  const main = layout.files.find(({ path }) => path === layout.main);
  if (!main || names.length === 0 || names.includes(basename(main.path))) return;
  settings.adapter.assertIncludes?.(main.body.toString(), names, settings.agentArgs);
}
