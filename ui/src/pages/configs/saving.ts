import { useRef, useState } from 'react';
import { useNavigate } from 'react-router';
import type { ConfigView, VersionView } from '#api';
import { useChange, type Change } from '../../api/changes';
import { path } from '../../api/client';
import { useAll } from '../../api/reads';
import { draftRefusal } from '../../forms/draft-notice';
import { isName, NAME_RULE } from '../../kit/fields';
import { configPath } from '../../parts/links';
import type { Draft } from '../../session/drafts';
import { useEditRefusal } from '../../session/git-refusal';
import { isSame } from '../../text';
import { showSaved, type EditorProps } from './latest';

export interface Saving {
  save: () => void;
  change: Change;
  refusal: string | undefined;
  message: string;
  setMessage: (message: string) => void;
}

/** Saves a draft as the next version, if that still follows the one from which it started. */
export function useSaving<Value extends { name: string }>(
  { fleet, latest, kind }: EditorProps & Pick<ConfigView, 'kind'>,
  draft: Draft<Value>,
  { savesUnchanged = false } = {},
): Saving {
  const navigate = useNavigate();
  const [message, setMessage] = useState('');
  const sent = useRef<Value>(undefined);
  const { name, ...content } = draft.value;
  const others = useAll<ConfigView>(path`/fleets/${fleet}/${`${kind}s`}`, { enabled: !latest });
  const change = useChange<VersionView>({
    done: 'Saved. It reaches no agent until you roll it out.',
    onDone(version) {
      showSaved(version);
      setMessage('');
      // What was typed while the request was on its way stays a draft.
      if (latest && !isSame(sent.current, draft.value)) draft.rebase(draft.value, version.id);
      else draft.discard();
      if (!latest) void navigate(configPath(version), { replace: true });
    },
  });

  function save(): void {
    sent.current = draft.value;
    change.run({
      method: 'POST',
      path: `${configPath({ fleet, kind, name })}/versions`,
      body: { ...content, parent: draft.base, message: message.trim() || undefined },
    });
  }

  const refusal =
    useEditRefusal('operate', fleet) ??
    (latest ? undefined : whyNotThisName(name, others.data)) ??
    draftRefusal({ ...draft, isDirty: draft.isDirty || savesUnchanged });
  return { save, change, refusal, message, setMessage };
}

function whyNotThisName(name: string, others: ConfigView[] = []): string | undefined {
  if (!isName(name)) return `Give it a name. ${NAME_RULE.title}`;
  return others.some((other) => other.name === name) ? 'That name is taken.' : undefined;
}
