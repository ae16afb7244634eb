import { invalid, type DomainError } from '../errors.js';
import { locatorFor } from './source.js';

type Encoding = 'utf-8' | 'utf-16le' | 'utf-16be';

const SAMPLE_BYTES = 512;

/** The text of a config file. UTF-8 keeps its BOM, so that agents get the bytes as saved. */
export function decodeConfigFile(bytes: Uint8Array): string {
  const encoding = detectEncoding(bytes);
  const text = decode(bytes, encoding, false);
  if (text === undefined) {
    throw notText(readablePrefix(bytes, encoding), `is not valid ${encoding.toUpperCase()}`);
  }
  const nul = text.indexOf('\0');
  if (nul !== -1) throw notText(text.slice(0, nul), 'holds a NUL, as binary and UTF-32 files do');
  return text;
}

function detectEncoding(bytes: Uint8Array): Encoding {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return 'utf-16le';
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return 'utf-16be';
  // Configs are mostly ASCII, which in UTF-16 has a zero in every second byte.
  const sample = bytes.subarray(0, SAMPLE_BYTES);
  const zerosAt = (parity: number): number =>
    sample.filter((byte, index) => byte === 0 && index % 2 === parity).length;
  const [even, odd] = [zerosAt(0), zerosAt(1)];
  if (Math.abs(even - odd) <= sample.length / 8) return 'utf-8';
  return odd > even ? 'utf-16le' : 'utf-16be';
}

/** With `stream`, the bytes may end in the middle of a character. */
function decode(bytes: Uint8Array, encoding: Encoding, stream: boolean): string | undefined {
  const decoder = new TextDecoder(encoding, { fatal: true, ignoreBOM: encoding === 'utf-8' });
  try {
    return decoder.decode(bytes, { stream });
  } catch {
    return undefined;
  }
}

/** The decoder does not say where it failed, so this bisects. */
function readablePrefix(bytes: Uint8Array, encoding: Encoding): string {
  let readable = 0;
  let unreadable = bytes.length + 1;
  while (unreadable - readable > 1) {
    const middle = Math.floor((readable + unreadable) / 2);
    if (decode(bytes.subarray(0, middle), encoding, true) === undefined) unreadable = middle;
    else readable = middle;
  }
  return decode(bytes.subarray(0, readable), encoding, true) ?? '';
}

function notText(prefix: string, problem: string): DomainError {
  const position = locatorFor(prefix)(prefix.length);
  const message = `Line ${position.line} ${problem}.`;
  return invalid('invalid_encoding', message, 'Save the file as UTF-8.', [
    { message, ...position },
  ]);
}
