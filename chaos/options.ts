import { randomInt } from 'node:crypto';
import { parseArgs } from 'node:util';

const NUMBERS = {
  seed: { least: 0, most: 2 ** 32, fallback: randomInt(1_000_000) },
  rounds: { least: 1, most: 100, fallback: 4 },
  faults: { least: 0, most: 1000, fallback: 25 },
  // With fewer, a fleet lacks a ring. Each takes three of the 20,000 files of this process.
  agents: { least: 70, most: 5000, fallback: 2000 },
};

/** Reads the command line, and ends the process if it makes no sense. */
export function readOptions() {
  try {
    const names = [...Object.keys(NUMBERS), 'evidence'];
    const options = Object.fromEntries(names.map((name) => [name, { type: 'string' }]));
    const { values } = parseArgs({ options });
    const numbers = Object.keys(NUMBERS).map((name) => [name, numberOf(name, values[name])]);
    return { ...Object.fromEntries(numbers), evidence: values.evidence };
  } catch (error) {
    console.error(`✗ ${error.message}`);
    console.error('→ The options are --seed, --rounds, --faults, --agents and --evidence.');
    process.exit(2);
  }
}

function numberOf(name, text) {
  const { least, most, fallback } = NUMBERS[name];
  if (text === undefined) return fallback;
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
  throw new Error(`Give --${name} a whole number from ${least} to ${most}.`);
}
