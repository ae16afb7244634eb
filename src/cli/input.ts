import { readFile } from 'node:fs/promises';
import { createInterface } from 'node:readline';
import { Writable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { decodeConfigFile } from '../domain/config/encoding.js';
import { messageOf } from '../domain/errors.js';
import { Misuse } from './errors.js';

const STANDARD_INPUT = '-';

export function nameOfInput(file: string): string {
  return file === STANDARD_INPUT ? '<stdin>' : file;
}

export async function readInput(file: string): Promise<Buffer> {
  try {
    return await (file === STANDARD_INPUT ? buffer(process.stdin) : readFile(file));
  } catch (error) {
    const remedy = 'Give the path of a file, or - for standard input.';
    throw new Misuse(`Cannot read ${nameOfInput(file)} (${messageOf(error)}). ${remedy}`);
  }
}

export async function readYaml(file: string): Promise<unknown> {
  const { parse } = await import('yaml');
  const bytes = await readInput(file);
  try {
    return parse(decodeConfigFile(bytes), { merge: true });
  } catch (error) {
    const [cause = ''] = messageOf(error).split('\n');
    throw new Misuse(
      `${nameOfInput(file)} is not YAML: ${cause.replace(/[.:]$/, '')}. Correct it.`,
    );
  }
}

/** From a file, else from a pipe, else from a prompt that does not show what is typed. */
export async function readSecret(noun: string, file: string | undefined): Promise<string> {
  const isTyped = file === undefined && process.stdin.isTTY;
  const text = isTyped ? await promptHidden(noun) : await readText(file ?? STANDARD_INPUT);
  const secret = text.replace(/^\uFEFF|\r?\n$/g, '');
  if (secret === '') throw new Misuse(`The ${noun} is empty. Type it, pipe it in, or name a file.`);
  return secret;
}

async function readText(file: string): Promise<string> {
  return decodeConfigFile(await readInput(file));
}

export function promptLine(question: string): Promise<string> {
  const reader = createInterface({ input: process.stdin, output: process.stderr });
  return new Promise((resolve) => {
    reader.once('close', () => resolve(''));
    reader.question(question, (line) => {
      resolve(line);
      reader.close();
    });
  });
}

function promptHidden(noun: string): Promise<string> {
  const nowhere = new Writable({ write: (_chunk, _encoding, done) => done() });
  const reader = createInterface({ input: process.stdin, output: nowhere, terminal: true });
  process.stderr.write(`Enter the ${noun} (it stays hidden): `);
  return new Promise((resolve) => {
    let typed = '';
    reader.once('line', (line) => {
      typed = line;
      reader.close();
    });
    // Ctrl-C and Ctrl-D close the reader too.
    reader.once('close', () => {
      process.stderr.write('\n');
      resolve(typed);
    });
  });
}
