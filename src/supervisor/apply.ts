import type { RemoteConfig } from '../opamp/messages.js';
import type { Agent } from './agent.js';
import { filesOf } from './config/offer.js';
import { validate } from './config/validate.js';
import type { Host } from './host.js';
import { ReloadRefused } from './process/come-up.js';

/** Runs the agent on an offer. Rejects with the cause, once the last good config is back. */
export async function applyConfig(host: Host, agent: Agent, offer: RemoteConfig): Promise<void> {
  const { settings, folder, binaries } = host;
  const files = filesOf(offer.files, settings.configPath);
  await folder.assertWritable(files);
  const layout = await folder.layoutOf(files);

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
