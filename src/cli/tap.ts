import { Option, type Command } from 'commander';
import { Misuse } from './errors.js';
import { nameOfInput, readYaml } from './input.js';
import { collectPair } from './options.js';

export interface TapOptions {
  tap?: string | false;
  tapHeader?: Record<string, string>;
  tapHeadersFile?: string;
}

export function withTapOptions(command: Command): Command {
  const file = 'headers as a YAML map, which keeps secrets off the command line; null removes one';
  return command
    .option('--tap <url>', 'also export every pipeline to this OTLP/HTTP endpoint')
    .option('--tap-header <name=value>', 'a header for the tap to send; repeatable', collectPair)
    .addOption(new Option('--tap-headers-file <file>', file).conflicts('tapHeader'));
}

/** The fleet's `exportTap`, as a merge patch. */
export async function tapOf({
  tap,
  tapHeader,
  tapHeadersFile,
}: TapOptions): Promise<object | null | undefined> {
  if (tap === false) return null;
  const headers = tapHeadersFile === undefined ? tapHeader : await readHeaders(tapHeadersFile);
  return tap === undefined && headers === undefined ? undefined : { endpoint: tap, headers };
}

async function readHeaders(file: string): Promise<object> {
  const headers = await readYaml(file);
  if (typeof headers === 'object' && headers !== null && !Array.isArray(headers)) return headers;
  throw new Misuse(
    `${nameOfInput(file)} holds no headers. Write each on a line, as "Name: value".`,
  );
}
