import { messageOf } from '../../domain/errors.js';
import { putStagedInPlace, stage } from './binary-file.js';
import { isRunning } from './collectors.js';
import type { Journal, Switch } from './journal.js';
import { restartCollector } from './restart.js';
import type { UpdaterSettings } from './settings.js';

// Each of these can be cut short at any point and run again.

/** With the new binary in place: restarts, and keeps it or undoes it. Returns why it failed. */
export async function finishSwitch(
  change: Switch,
  journal: Journal,
  settings: UpdaterSettings,
): Promise<string | undefined> {
  try {
    settings.log.step(`restarting the collector on ${change.version}`);
    await restartCollector(settings);
  } catch (error) {
    return undoSwitch({ ...change, error: messageOf(error) }, journal, settings);
  }
  await journal.update({ previous: change.outgoing, unfinished: undefined });
  return undefined;
}

/** Puts the old binary back and has it run. Returns all that is to be said of the failure. */
export async function undoSwitch(
  change: Switch,
  journal: Journal,
  settings: UpdaterSettings,
): Promise<string> {
  const { binary, log } = settings;
  log.step(`putting the old binary back, since ${change.version} did not come up`);
  // A full disk must not keep the old binary from returning.
  await journal.update({ unfinished: change }).catch((error) => log.warn(messageOf(error)));
  await stage(journal.pathOf(change.outgoing), binary);
  await putStagedInPlace(binary);

  const error = `${await reviveOld(change, settings)}\n${change.error}`;
  await journal.update({ unfinished: undefined, failure: { offer: change.offer, error } });
  return error;
}

async function reviveOld({ version, process }: Switch, settings: UpdaterSettings): Promise<string> {
  const failed = `Version ${version} did not come up`;
  if (process && (await isRunning(process))) {
    return `${failed}, and the old one never stopped. Mend the restart command, then retry.`;
  }
  try {
    await restartCollector(settings);
    return `${failed}, so the old one runs again. Mend the cause, then retry.`;
  } catch (error) {
    settings.log.failed(messageOf(error));
    return `${failed}. The old binary is back, but did not come up either: see to the host now.`;
  }
}
