import type { ReactNode } from 'react';
import type { UpdatedFleetView } from '#api';
import type { Request } from '../../api/client';
import { dryRun, usePreview } from '../../api/preview';
import { ChangeForm } from '../../kit/change-form';
import { Previewed } from '../../kit/loaded';
import { Warnings } from '../../kit/notice';
import { counted } from '../../text';

interface SaveFormProps {
  request: Request;
  /** How many agents get a new config, since the export tap changes. */
  tapped?: number;
  close: () => void;
  onSaved: () => void;
}

export function SaveSettingsForm({
  request,
  tapped = 0,
  close,
  onSaved,
}: SaveFormProps): ReactNode {
  const preview = usePreview<UpdatedFleetView>(dryRun(request));
  return (
    <ChangeForm request={request} close={close} onAccepted={onSaved} verb="Save" done="Saved.">
      <p>
        This changes {Object.keys(request.body ?? {}).join(', ')}.
        {tapped > 0 && ` The export tap reaches up to ${counted(tapped, 'agent')} at once.`}
      </p>
      <Previewed preview={preview}>{({ warnings }) => <Warnings warnings={warnings} />}</Previewed>
    </ChangeForm>
  );
}
