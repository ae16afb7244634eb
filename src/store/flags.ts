import { notFound } from '../domain/errors.js';
import type { Flag } from '../domain/flag/schema.js';
import type { Db } from './database.js';
import { Flags } from './entities/fleets.js';
import { Filter, readPage, type Page, type PageRequest } from './paging.js';
import { columns, propertiesOf } from './sql.js';

export async function getFlag(db: Db, fleet: string, name: string): Promise<Flag> {
  const flag = await db.findOneBy(Flags, { fleet, name });
  if (!flag)
    throw notFound('flag', `${fleet}/${name}`, "List the fleet's flags to check its name.");
  return flag;
}

export function listFlags(db: Db, fleet: string, page: PageRequest): Promise<Page<Flag>> {
  const listing = {
    select: columns('f', propertiesOf(Flags)),
    from: 'flags f',
    filter: new Filter().where('f.fleet = ?', fleet),
    key: { column: 'f.name', of: ({ name }: Flag) => name },
  };
  return readPage(db, listing, page);
}
