import { use, useState, type ReactNode } from 'react';
import { useChange, type Outcomes } from '../api/changes';
import type { Request } from '../api/client';
import { Button, type Look } from './button';
import { DialogButton, ObjectionContext, type OpenerProps } from './dialog-button';
import { Form, TextField } from './fields';
import { ErrorNotice, Notice } from './notice';
import { toast } from './toasts';

interface ChangeFormProps<Answer> extends Outcomes<Answer>, Pick<Look, 'tone' | 'refusal'> {
  request: Request;
  /** The words on its button. */
  verb: string;
  close: () => void;
  /** Its dialog goes on to show the answer. */
  staysOpen?: boolean;
  /** The button waits, for a preview that has yet to arrive. */
  isWaiting?: boolean;
  children?: ReactNode;
}

/** The fields of one change, its reason for the audit log, and the server's answer. */
export function ChangeForm<Answer = unknown>(props: ChangeFormProps<Answer>): ReactNode {
  const { request, verb, close, tone = 'primary', refusal, isWaiting, children } = props;
  const [reason, setReason] = useState('');
  const objection = use(ObjectionContext);
  const change = useChange<Answer>({
    ...props,
    onAccepted() {
      props.onAccepted?.();
      if (!props.staysOpen) close();
    },
  });

  function submit(): void {
    change.run({ ...request, body: { ...request.body, reason: reason.trim() || undefined } });
  }

  // The news of the user's own change can arrive before its answer.
  if (objection && !change.isBusy) {
    return (
      <>
        <Notice tone="warn" isAlert>
          {objection}
        </Notice>
        <div className="dialog-actions">
          <Button onClick={close}>Back to the page</Button>
        </div>
      </>
    );
  }
  return (
    <Form onSubmit={submit}>
      {children}
      <TextField
        label="Reason"
        note="optional, for the audit log"
        value={reason}
        onChange={setReason}
      />
      <ErrorNotice error={change.error} />
      <div className="dialog-actions">
        <Button onClick={close}>Cancel</Button>
        <Button type="submit" tone={tone} refusal={refusal} isBusy={change.isBusy || isWaiting}>
          {verb}
        </Button>
      </div>
    </Form>
  );
}

type ConfirmProps<Answer> = OpenerProps &
  Outcomes<Answer> & { request: Request; verb?: string; children: ReactNode };

/** A button for a change that has no fields. Its dialog says what the change reaches. */
export function ConfirmButton<Answer = unknown>(props: ConfirmProps<Answer>): ReactNode {
  const { request, verb = props.label, done, onDone, onAccepted, children, ...opener } = props;
  const tone = opener.tone === 'danger' ? 'danger' : 'primary';
  return (
    <DialogButton {...opener}>
      {(close) => (
        <ChangeForm {...{ request, verb, done, onDone, onAccepted, tone, close }}>
          {children}
        </ChangeForm>
      )}
    </DialogButton>
  );
}

type ActionProps<Answer> = Look & Outcomes<Answer> & { request: Request; children: ReactNode };

/** A button for a change that risks nothing, and so runs at once. */
export function ActionButton<Answer = unknown>(props: ActionProps<Answer>): ReactNode {
  const { request, done, onDone, ...button } = props;
  const change = useChange<Answer>({ done, onDone, onRefused: (error) => toast(error.message) });
  return <Button {...button} isBusy={change.isBusy} onClick={() => change.run(request)} />;
}
