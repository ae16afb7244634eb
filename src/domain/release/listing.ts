import { z } from 'zod';
import { isStorable } from '../text.js';
import { urlProblem } from '../url.js';
import type { UpstreamRelease } from './model.js';
import { stableVersion } from './version.js';

/** What we use of an item in GitHub's list of releases. */
const itemSchema = z.object({
  tag_name: z.string(),
  draft: z.boolean().nullish(),
  prerelease: z.boolean().nullish(),
  published_at: z.iso.datetime({ offset: true }).nullable().catch(null),
  html_url: z
    .string()
    .refine((url) => isStorable(url) && !urlProblem(url))
    .nullable()
    .catch(null),
  assets: z.array(z.object({ name: z.string() })).catch([]),
});

export interface Listing {
  /** With nightlies and all others. */
  size: number;
  stable: UpstreamRelease[];
}

/** Nothing, if this is no list of releases. */
export function readListing(json: unknown, distributions: string[]): Listing | undefined {
  const items = z.array(itemSchema).safeParse(json).data;
  if (!items) return undefined;
  const stable = items.flatMap((item) => {
    // The builder and the supervisor share the repository, under tags such as cmd/builder/v0.1.0.
    const version = item.tag_name.startsWith('v') ? stableVersion(item.tag_name) : undefined;
    if (!version || item.draft || item.prerelease) return [];
    const shipped = distributions.filter((name) =>
      item.assets.some((asset) => asset.name.startsWith(`${name}_`)),
    );
    return {
      version,
      distributions: shipped.length > 0 ? shipped : distributions,
      publishedAt: item.published_at === null ? null : new Date(item.published_at),
      url: item.html_url,
    };
  });
  return { size: items.length, stable };
}
