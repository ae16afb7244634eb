import type { ComponentInventory } from '../../opamp/messages.js';

/** The files that an agent is to run on, as absolute paths. */
export interface ConfigSet {
  /** `--config-path`, or its staged copy. It is among `files` if it is part of the config. */
  main: string;
  /** In the order in which they merge: the host's own first, then the offer's by key. */
  files: string[];
}

export interface Output {
  stdout: string;
  stderr: string;
}

/** Runs the agent's binary with these arguments, under a timeout. Rejects unless it exits with 0. */
export type Ask = (args: string[]) => Promise<Output>;

/** All that the supervisor knows of one agent type. */
export interface Adapter {
  /** Its `service.name`. */
  name: string;
  runArgs(config: ConfigSet): string[] | Promise<string[]>;
  /** Rejects with the validator's own words. `agentArgs` are those after `--`. */
  validate(config: ConfigSet, ask: Ask, agentArgs?: string[]): Promise<void>;
  /** Throws if a run on the host's own main file would read none of the offered files. */
  assertIncludes?(mainBody: string, offeredNames: string[], agentArgs: string[]): void;
  /** Makes it read the same files again. Without one, it is restarted. */
  reloadSignal?: NodeJS.Signals;
  /** A line of its output that says that a start or a reload has succeeded. */
  readyLine?: RegExp;
  /** A line that says that a reload has failed, for an agent that then goes on as it was. */
  reloadFailedLine?: RegExp;
  /** A line that ends a reload of unknown length. Its time to settle counts from there. */
  reloadedLine?: RegExp;
  /** A line that says that this change cannot be reloaded. It is then restarted. */
  needsRestartLine?: RegExp;
  /** A line that says that a start has failed, for an agent that stays up all the same. */
  startFailedLine?: RegExp;
  version(ask: Ask): Promise<string | undefined>;
  /** Under the kinds and names that a config's requirements use. Nothing if it cannot list them. */
  components(ask: Ask): Promise<ComponentInventory | undefined>;
}
