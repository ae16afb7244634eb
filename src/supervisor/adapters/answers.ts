import type { ComponentInventory } from '../../opamp/messages.js';
import type { Output } from './adapter.js';

/** The version on the first line that an agent prints. A build from source may have none. */
export function versionIn({ stdout }: Output): string | undefined {
  return /^.*?(\d+\.\d+\.\d+(?:-[\w.-]+)?)/.exec(stdout.trimStart())?.[1];
}

/** For agents whose plugins are no modules of their own. Nothing if the listing named none. */
export function inventoryOf(
  kinds: string[],
  namesOf: (kind: string) => string[],
): ComponentInventory | undefined {
  const inventory: ComponentInventory = {};
  for (const kind of kinds) {
    for (const name of namesOf(kind)) (inventory[kind] ??= {})[name] = '';
  }
  return Object.keys(inventory).length > 0 ? inventory : undefined;
}
