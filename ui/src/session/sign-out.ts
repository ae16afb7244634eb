import { useEffect } from 'react';
import { forgetDrafts } from './drafts';
import { remember, watch } from './storage';

const SIGNED_OUT = 'signed-out';

const leave = (): void => location.assign('/');

/** A config can hold secrets, so none stays behind a user who signs out, in a draft or in a tab. */
export function leaveNothingBehind(user: string): void {
  forgetDrafts(user);
  remember(SIGNED_OUT, Date.now());
  leave();
}

export function useSignOutInOtherTabs(): void {
  useEffect(() => watch(SIGNED_OUT, leave), []);
}
