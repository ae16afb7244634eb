import { onTestFinished } from 'vitest';
import { z } from 'zod';
import { gapsAt } from '../../src/domain/release/compare.js';
import { emptyCursor } from '../../src/domain/release/model.js';
import { isNews, worthStoring } from '../../src/domain/release/poll.js';
import { releaseSettingsShape } from '../../src/domain/release/settings.js';
import { newestFirst } from '../../src/domain/release/version.js';
import { Outbound } from '../../src/integrations/outbound.js';
import { harvest } from '../../src/integrations/upstream.js';
import { startGitHub } from './github.js';

/** A stand-in for one test, with these versions out, oldest first. */
export async function aGitHub(versions = ['0.1.0', '0.2.0']) {
  const github = await startGitHub();
  onTestFinished(github.stop);
  for (const version of versions) github.publish(version);
  return github;
}

/** Polls without a server, and keeps in memory what a server keeps in Postgres. */
export function aPoller(written, outboundOptions = {}) {
  const settings = z.object(releaseSettingsShape).parse(written);
  const policy = { allowedCidrs: [], allowsLoopback: true, env: {} };
  const outbound = new Outbound({ ...policy, ...outboundOptions });
  onTestFinished(() => outbound.close());
  const cancelled = new AbortController().signal;
  const sections = new Map();
  let cursor = emptyCursor();

  const poller = {
    released: [],
    async poll() {
      const { released } = poller;
      const heads = [...sections.values()];
      const access = { settings, outbound, userAgent: 'tidegate-test', cancelled };
      const found = await harvest(access, { cursor, released, heads });
      const versions = found.releases.map(({ version }) => version);
      const news = versions.filter((version) => isNews(version, released, cursor.hasHistory));
      for (const section of worthStoring(found.sections, heads)) {
        sections.set(`${section.repo}/${section.version}`, section);
      }
      poller.released = newestFirst([...released, ...versions]);
      cursor = JSON.parse(JSON.stringify(found.cursor));
      return { ...found, news };
    },
    /** How many breaking changes a version has, or `unknown`. */
    breakingIn(version) {
      const all = [...sections.values()];
      if (gapsAt(all, version).length > 0) return 'unknown';
      const entries = all.filter((each) => each.version === version).flatMap((own) => own.entries);
      return entries.filter(({ kind }) => kind === 'breaking').length;
    },
  };
  return poller;
}
