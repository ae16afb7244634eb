import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';

/** Made-up entries in upstream's layout. `versions` maps each, newest first, to its bullets. */
export function aChangelog(versions, { paired = false } = {}) {
  const sections = Object.entries(versions).map(([version, bullets]) => {
    const { breaking = [], deprecations = [] } = bullets;
    return [
      `## ${paired ? 'v1.7.0/' : ''}v${version}\n\n`,
      listUnder('🛑 Breaking changes 🛑', breaking),
      listUnder('🚩 Deprecations 🚩', deprecations),
      listUnder('💡 Enhancements 💡', ['`all`: Start a little sooner. (#1)']),
      '<!-- previous-version -->\n\n',
    ].join('');
  });
  return `# Changelog\n\n<!-- next version -->\n\n${sections.join('')}`;
}

function listUnder(heading, bullets) {
  if (bullets.length === 0) return '';
  return `### ${heading}\n\n${bullets.map((bullet) => `- ${bullet}\n`).join('')}\n`;
}

/** A folder of these files, for all tests of a file. */
export async function useFixtures(files) {
  const folder = await mkdtemp(join(tmpdir(), 'tidegate-releases-'));
  afterAll(() => rm(folder, { recursive: true, force: true }));
  for (const [name, text] of Object.entries(files)) await writeFile(join(folder, name), text);
  return folder;
}
