import { availableParallelism } from 'node:os';

/** Returns a function that gives the seconds since now. */
export function stopwatch() {
  const start = performance.now();
  return () => (performance.now() - start) / 1000;
}

export function median(numbers) {
  return numbers.toSorted((left, right) => left - right)[Math.floor(numbers.length / 2)];
}

export function percentile(numbers, percent) {
  const sorted = numbers.toSorted((left, right) => left - right);
  return sorted[Math.ceil((sorted.length * percent) / 100) - 1];
}

/** A figure is a name, a value and a unit. One without a unit is a count. */
export function printFigures({ agents, rounds }, figures) {
  console.log(
    `${agents} agents, ${rounds} rounds, ${availableParallelism()} cores, Node ${process.version}`,
  );
  for (const [name, value, unit] of figures) {
    const amount = unit
      ? `${value.toFixed(value < 10 ? 2 : 1).padStart(7)} ${unit}`
      : String(value).padStart(7);
    console.log(`${name.padEnd(60)} ${amount}`);
  }
}

/** Each value has to stay within `must`, and should within `goal`. Returns whether all do the first. */
export function printTargets(targets) {
  for (const { name, value, unit, must, goal } of targets) {
    const bounds = [
      must !== undefined && `must reach ${must}${unit}`,
      goal && `goal ${goal}${unit}`,
    ];
    const amount = `${value.toFixed(value < 10 ? 2 : 0)}${unit}`;
    const line = `${name.padEnd(54)} ${amount.padStart(8)}  ${bounds.filter(Boolean).join(', ')}`;
    console.log(`${value > must ? '✗' : '✓'} ${line}${value > goal ? ' (goal missed)' : ''}`);
  }
  return targets.every(({ value, must = Infinity }) => value <= must);
}
