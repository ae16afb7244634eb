import type { Bundle } from '../bundle/bundle.js';
import { renderApi } from './api.js';
import { renderController } from './controller.js';
import type { Owner } from './objects.js';
import type { Rendering } from './rendering.js';

export function render(bundle: Bundle, owner: Owner, apiServerCidrs: string[]): Rendering {
  const { namespace } = owner;
  if (namespace === null) return renderApi(bundle, owner, apiServerCidrs);
  return renderController(bundle, { ...owner, namespace });
}
