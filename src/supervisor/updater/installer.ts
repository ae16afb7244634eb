import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { messageOf } from '../../domain/errors.js';
import type { Package } from '../../opamp/messages.js';
import { Lane } from '../lane.js';
import type { InstallContext } from '../packages/installs.js';
import { obtainBinary } from '../packages/obtain.js';
import { sameVersion } from '../packages/versions.js';
import { putStagedInPlace, stage, unstage } from './binary-file.js';
import { findCollector } from './collectors.js';
import type { Journal, Switch } from './journal.js';
import { Probe } from './probe.js';
import { restartCollector } from './restart.js';
import type { UpdaterSettings } from './settings.js';
import { finishSwitch, undoSwitch } from './switch.js';

/** Brings the collector under an upstream supervisor to a version. */
export class Installer {
  /** Of the binary in place, when it was last asked. */
  version: string | undefined;
  private readonly lane = new Lane();

  constructor(
    private readonly settings: UpdaterSettings,
    private readonly journal: Journal,
  ) {}

  /** Finishes or undoes what a killed updater left. It needs no server. */
  recover(): Promise<void> {
    return this.inTurn(() => this.resume());
  }

  install(pkg: Package, context: InstallContext): Promise<void> {
    return this.inTurn(async () => {
      await this.resume();
      const { failure } = this.journal.entries;
      const offer = context.offerHash.toString('hex');
      if (offer !== '' && failure?.offer === offer) throw new Error(failure.error);

      this.version = await (await this.probe()).versionOf(this.settings.binary);
      if (sameVersion(this.version, pkg.version)) return this.restartIfOwed(context);
      await this.replace(await this.prepare(pkg, context));
    });
  }

  private async resume(): Promise<void> {
    const { settings, journal } = this;
    const change = journal.entries.unfinished;
    if (!change) return;
    settings.log.step(`resuming the install of ${change.version}`);
    const inPlace = await (await this.probe()).versionOf(settings.binary);
    const [isNew, isOld] = [change, change.outgoing].map((each) =>
      sameVersion(inPlace, each.version),
    );
    if (isNew && change.error === undefined) {
      await finishSwitch(change, journal, settings);
    } else if (isNew || inPlace === undefined || (isOld && change.error !== undefined)) {
      await undoSwitch({ error: 'Its install was interrupted.', ...change }, journal, settings);
    } else {
      // The binary was never replaced, or a person has put in another since.
      await journal.update({ unfinished: undefined });
    }
  }

  /** A package manager may have replaced the file under a collector that still runs the old one. */
  private async restartIfOwed({ progress }: InstallContext): Promise<void> {
    const collector = await findCollector(this.settings);
    if (collector && !collector.isReplaced) return;
    const running =
      collector && (await (await this.probe()).versionOf(`/proc/${collector.pid}/exe`));
    if (sameVersion(running, this.version)) return;
    progress('installing');
    await restartCollector(this.settings);
  }

  /** All that can be done without touching the collector. It leaves the new binary staged. */
  private async prepare(pkg: Package, context: InstallContext): Promise<Switch> {
    const { settings, journal } = this;
    const source = this.keptCopyOf(pkg) ?? (await this.obtain(pkg, context));
    context.progress('installing');
    const outgoing = await journal.keep(settings.binary, this.version);
    const staged = await stage(source, settings.binary);

    const collector = await findCollector(settings);
    const probe = await Probe.like(collector, settings);
    await probe.assertVersion(staged, pkg.version);
    await probe.assertValidates(staged);
    context.signal.throwIfAborted();
    const process = collector && { pid: collector.pid, life: collector.life };
    return { offer: context.offerHash.toString('hex'), version: pkg.version, outgoing, process };
  }

  private async replace(change: Switch): Promise<void> {
    const { settings, journal } = this;
    await journal.update({ unfinished: change, failure: undefined });
    await putStagedInPlace(settings.binary);
    const error = await finishSwitch(change, journal, settings);
    if (error !== undefined) throw new Error(error);
    this.version = change.version;
  }

  private keptCopyOf({ version }: Package): string | undefined {
    const { previous } = this.journal.entries;
    if (!previous || !sameVersion(previous.version, version)) return undefined;
    const path = this.journal.pathOf(previous);
    return existsSync(path) ? path : undefined;
  }

  private async obtain({ file, version }: Package, context: InstallContext): Promise<string> {
    const { binary, packageKey, connection } = this.settings;
    if (!file) {
      throw new Error(
        `The offer has no file, and this host has kept no copy of ${version}. ` +
          'Roll out a version that can be downloaded.',
      );
    }
    context.progress('downloading');
    return obtainBinary(file, {
      into: await this.journal.scratch(),
      names: [basename(binary)],
      publicKey: packageKey,
      ca: connection.ca,
      signal: context.signal,
    });
  }

  private async probe(): Promise<Probe> {
    return Probe.like(await findCollector(this.settings), this.settings);
  }

  private inTurn(job: () => Promise<void>): Promise<void> {
    return this.lane.run(async () => {
      try {
        await job();
      } catch (error) {
        throw withoutPaths(error);
      } finally {
        await this.tidy().catch((error) => this.settings.log.warn(messageOf(error)));
      }
    });
  }

  private async tidy(): Promise<void> {
    await unstage(this.settings.binary);
    await this.journal.sweep();
  }
}

/** The system's own text names files that differ from host to host. */
function withoutPaths(error: unknown): unknown {
  const { code, syscall } = error as NodeJS.ErrnoException;
  if (!syscall) return error;
  return new Error(
    `The updater could not handle a file (${syscall}: ${code}). Check the room in --state-dir ` +
      'and beside --binary, and that it may write there and keep the owner of --binary.',
    { cause: error },
  );
}
