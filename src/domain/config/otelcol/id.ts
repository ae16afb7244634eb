import { quote } from '../finding.js';

/** The `type/name` of a component, or the `signal/name` of a pipeline. */
export interface Id {
  type: string;
  /** With both halves trimmed, which is how the collector compares ids. */
  text: string;
}

const TYPE = /^[a-zA-Z]\w{0,62}$/;
const NOT_IN_NAME = /[\p{Z}\p{C}\p{S}]/u;
const MAX_NAME_BYTES = 1024;

export function parseId(written: string): Id | { problem: string } {
  const slash = written.indexOf('/');
  const type = (slash === -1 ? written : written.slice(0, slash)).trim();
  if (!TYPE.test(type)) {
    return {
      problem: 'Start with a letter, and use up to 63 letters, digits and "_" before any "/".',
    };
  }
  if (slash === -1) return { type, text: type };

  const name = written.slice(slash + 1).trim();
  if (name === '') return { problem: 'Add a name after the "/", or drop the "/".' };
  if (Buffer.byteLength(name) > MAX_NAME_BYTES) {
    return { problem: `Shorten the name after the "/" to ${MAX_NAME_BYTES} bytes.` };
  }
  const [illegal] = NOT_IN_NAME.exec(name) ?? [];
  if (illegal) return { problem: `Remove ${quote(illegal)}: a name has no spaces or symbols.` };
  return { type, text: `${type}/${name}` };
}
