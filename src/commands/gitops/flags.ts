import { flagTag, type Flag, type FlagSpec } from '../../domain/flag/schema.js';
import type { GitLink } from '../../domain/gitops/model.js';
import type { FlagInGit } from '../../domain/gitops/schema.js';
import { digestOf } from '../../domain/hash.js';
import { Flags } from '../../store/entities/fleets.js';
import { readVersionRefs } from '../../store/versions.js';
import { deleteFlag, draftFlag, putFlag } from '../flags.js';
import type { Tx } from '../transaction.js';
import { isSameContent, type Contents } from './contents.js';
import { about, type FleetWork, type Means } from './work.js';

/** Returns what the link has to remember of them. */
export async function applyFlags(
  tx: Tx,
  work: FleetWork,
  contents: Contents,
  { checker }: Means,
): Promise<GitLink['flags']> {
  const { name: fleet, flags } = work.declared;
  const existing = await tx.db.findBy(Flags, { fleet });
  for (const { name } of existing) {
    if (!Object.hasOwn(flags, name)) await deleteFlag(tx, { fleet, name });
  }

  const marks: GitLink['flags'] = [];
  for (const [name, declared] of Object.entries(flags)) {
    const stored = existing.find((flag) => flag.name === name);
    const digest = digestOfFlag(declared, contents);
    const isAsBefore = work.link?.flags.some(
      (mark) => mark.name === name && mark.digest === digest,
    );
    const staysOff = isAsBefore === true && stored?.enabled === false;
    const spec = await specFor(tx, declared, stored, contents);
    const wanted = { ...spec, enabled: spec.enabled && !staysOff };
    marks.push({ name, digest, enabled: declared.enabled });
    if (stored && flagTag(stored) === flagTag(wanted)) continue;
    await about(work, `flags.${name}`, async () =>
      putFlag(tx, await draftFlag(tx, { ...wanted, fleet, name }, checker)),
    );
  }
  return marks;
}

function digestOfFlag(flag: FlagInGit, contents: Contents): string {
  const variants = flag.variants.map((each) => ({ ...each, config: contents(each.config).hash }));
  return digestOf({ ...flag, variants });
}

/** A variant keeps its version while the content is the same, and with it the holds on failures. */
async function specFor(
  tx: Tx,
  declared: FlagInGit,
  stored: Flag | undefined,
  contents: Contents,
): Promise<FlagSpec> {
  const served = stored?.variants ?? [];
  const refs = await readVersionRefs(
    tx.db,
    served.map(({ version }) => version),
  );
  const variants = declared.variants.map(({ config, ...variant }) => {
    const wanted = contents(config);
    const earlier = refs.get(served.find(({ name }) => name === variant.name)?.version ?? '');
    const version = earlier && isSameContent(earlier, wanted) ? earlier : wanted;
    return { ...variant, version: version.id };
  });
  return { ...declared, variants };
}
