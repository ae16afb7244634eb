import { Command, CommanderError } from 'commander';
import { DomainError } from '../domain/errors.js';
import { VERSION } from '../server/version.js';
import { say } from './say.js';
import { addServerCommands } from './server.js';

const EXIT = { failed: 1, misuse: 2 };

export function createProgram(): Command {
  const program = new Command('tidegate')
    .description('A control plane for fleets of OpenTelemetry Collectors.')
    .version(VERSION)
    .enablePositionalOptions()
    .exitOverride();
  addServerCommands(program);
  return program;
}

export async function main(argv: string[]): Promise<void> {
  try {
    await createProgram().parseAsync(argv);
  } catch (error) {
    if (error instanceof CommanderError) {
      process.exitCode = error.exitCode === 0 ? 0 : EXIT.misuse;
      return;
    }
    if (!(error instanceof DomainError)) throw error;
    say.failed(error.message);
    process.exitCode = EXIT.failed;
  }
}
