import { availableParallelism } from 'node:os';

/** Returns a function that gives the seconds since now. */
export function stopwatch() {
  const start = performance.now();
  return () => (performance.now() - start) / 1000;
}

export function median(numbers) {
  return numbers.toSorted((left, right) => left - right)[Math.floor(numbers.length / 2)];
}

/** A figure is a name, a value and a unit. One without a unit is a count. */
export function printFigures({ agents, rounds }, figures) {
  console.log(
    `${agents} agents, ${rounds} rounds, ${availableParallelism()} cores, Node ${process.version}`,
  );
  for (const [name, value, unit] of figures) {
    const amount = unit ? `${value.toFixed(1).padStart(7)} ${unit}` : String(value).padStart(7);
    console.log(`${name.padEnd(60)} ${amount}`);
  }
}
