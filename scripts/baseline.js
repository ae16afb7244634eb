// Makes this build the release that later changes must stay compatible with.
import { writeFileSync } from 'node:fs';
import { compactOpenApi, currentOpenApi, migrationChecksums, RELEASED } from './released.js';

writeFileSync(RELEASED.openApi, compactOpenApi(await currentOpenApi()));
writeFileSync(RELEASED.migrations, `${JSON.stringify(migrationChecksums(), null, 2)}\n`);
console.error('✓ wrote test/fixtures/released/; commit it with the release');
