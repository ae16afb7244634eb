// One process of simulated agents. It ends with its parent.
import { startSimulation } from '../src/dev/simulation/index.js';

const { url, token, count, prefix } = JSON.parse(process.argv[2]);
process.on('disconnect', () => process.exit());

await startSimulation({ url, token, count, prefix, applyAtOnce: true, concurrency: 200 });
process.send('connected');
