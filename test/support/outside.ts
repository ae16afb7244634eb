import { sortKeyOf } from '../../src/domain/release/version.js';

// What tests of every route need of releases and channels, without anything to connect to.

/** The outbound policy refuses it, so each delivery fails at once. */
export const REFUSED_CHANNEL = {
  name: 'refused',
  type: 'slack',
  url: 'https://127.0.0.1/hook',
  // A delivery for each of hundreds of proposals would swamp the tests' one Temporal.
  events: ['release.new'],
};

/** As if a poll had found it. */
export async function aStoredRelease(stack) {
  const release = { distribution: 'otelcol', version: '0.170.0' };
  await stack.sql(
    `INSERT INTO releases (distribution, version, sort_key, first_seen_at, awaits_changelogs)
     VALUES ($1, $2, $3, now(), false) ON CONFLICT DO NOTHING`,
    [release.distribution, release.version, sortKeyOf(release.version)],
  );
  return release;
}

/** Fills in a route that reads or acknowledges releases. */
export function withRelease(path, { distribution, version }) {
  return path
    .replace(':distribution/:version', `${distribution}/${version}`)
    .replace(/\/(compare|impact)$/, '/$1?from=0.159.0');
}
