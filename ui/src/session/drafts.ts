import { useEffect, useState } from 'react';
import { isSame } from '../text';
import { keysUnder, recall, remember, watch } from './storage';
import { useUser } from './user';

interface Stored<Value> {
  value: Value;
  base: string | null;
}

export interface Draft<Value> {
  value: Value;
  /** The version or ETag from which the edit started. */
  base: string | null;
  isDirty: boolean;
  /** Someone has saved since the edit started. */
  isBehind: boolean;
  set: (value: Value) => void;
  update: (fields: Partial<Value>) => void;
  /** Goes on from what is saved now. */
  rebase: (value?: Value, base?: string) => void;
  discard: () => void;
}

const folderOf = (user: string): string => `draft/${user}/`;

/** An edit of `saved` that outlasts the page, the tab and the sign-in. All tabs show the same. */
export function useDraft<Value>(
  name: string,
  saved: Value,
  savedBase: string | null = null,
): Draft<Value> {
  const key = folderOf(useUser().name) + name;
  const [state, setState] = useState(() => ({ key, draft: recall<Stored<Value>>(key) }));
  if (state.key !== key) setState({ key, draft: recall(key) });
  useEffect(() => watch(key, () => setState({ key, draft: recall(key) })), [key]);

  const draft = state.draft && !isSame(state.draft.value, saved) ? state.draft : undefined;
  const { value, base } = draft ?? { value: saved, base: savedBase };
  function keep(next: Stored<Value> | undefined): void {
    const edit = next && !isSame(next.value, saved) ? next : undefined;
    remember(key, edit);
    setState({ key, draft: edit });
  }
  return {
    value,
    base,
    isDirty: draft !== undefined,
    isBehind: base !== savedBase,
    set: (next) => keep({ value: next, base }),
    update: (fields) => keep({ value: { ...value, ...fields }, base }),
    rebase: (next = value, from) => keep({ value: next, base: from ?? savedBase }),
    discard: () => keep(undefined),
  };
}

export function countDrafts(user: string): number {
  return keysUnder(folderOf(user)).length;
}

export function forgetDrafts(user: string): void {
  for (const key of keysUnder(folderOf(user))) remember(key, undefined);
}
