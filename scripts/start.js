import { setUp } from './setup.js';

await setUp();
// In this very process, so that Ctrl-C and signals from npm reach `tidegate dev` itself.
process.argv.splice(2, 0, 'dev');
await import('../bin/tidegate.js');
