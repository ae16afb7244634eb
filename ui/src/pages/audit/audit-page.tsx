import { ShieldCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import type { VerificationView } from '#api';
import { usePreview } from '../../api/preview';
import { DialogButton } from '../../kit/dialog-button';
import { Previewed } from '../../kit/loaded';
import { Notice } from '../../kit/notice';
import { PageHeader } from '../../kit/page-header';
import { Snippet } from '../../kit/snippet';
import { useRefusal } from '../../session/user';
import { counted } from '../../text';
import { AuditBrowser } from './audit-browser';

export function AuditPage(): ReactNode {
  return (
    <>
      <PageHeader title="Audit" lede="Every change and every refusal: who, what, when and why.">
        <DialogButton label="Verify the chain" icon={ShieldCheck} refusal={useRefusal('operate')}>
          {() => <Verification />}
        </DialogButton>
      </PageHeader>
      <AuditBrowser />
    </>
  );
}

function Verification(): ReactNode {
  // It reads the whole log, and so runs once, not on every event.
  const preview = usePreview<VerificationView>({ method: 'GET', path: '/audit/verify' });
  return (
    <Previewed preview={preview}>
      {({ ok, events, pruned, head, headSeq, fault, warning }) => (
        <>
          <Notice
            tone={ok ? 'good' : 'bad'}
            title={ok ? 'The chain is whole' : 'The chain is broken'}
          >
            {fault ??
              `None of its ${counted(events, 'event')} was changed, or taken from between others.`}
          </Notice>
          {pruned > 0 && <p>Retention has removed the {counted(pruned, 'event')} before them.</p>}
          {warning && (
            <Notice tone="warn" title="No setting explains that">
              {warning}
            </Notice>
          )}
          <p>
            Its head is event {headSeq}. Keep that number and this hash elsewhere, to show later
            that the chain was not rewritten.
          </p>
          <Snippet label="hash of the head" text={head} />
        </>
      )}
    </Previewed>
  );
}
