import { Package, Plus } from 'lucide-react';
import { useId, useState, type ReactNode } from 'react';
import type { OperatorBundleView } from '#api';
import { path } from '../../api/client';
import { usePaged } from '../../api/reads';
import { Card, Chips, More } from '../../kit/card';
import { ChangeForm, ConfirmButton } from '../../kit/change-form';
import { DialogButton } from '../../kit/dialog-button';
import { CheckField } from '../../kit/fields';
import { Empty } from '../../kit/loaded';
import { Points } from '../../kit/notice';
import { PagedTable, type Column } from '../../kit/table';
import { useRefusal } from '../../session/user';
import { counted } from '../../text';
import { KINDS } from './words';

const CATALOG = '/operator-bundles';

const COLUMNS: Column<OperatorBundleView>[] = [
  { name: 'Package', cell: (bundle) => <strong>{bundle.package}</strong> },
  { name: 'Version', cell: ({ version }) => version },
  { name: 'Kind', cell: ({ kind }) => KINDS[kind] },
  { name: 'Serves or requires', cell: (bundle) => <Terms {...bundle} /> },
  { name: 'Actions', kind: 'actions', cell: (bundle) => <Deletion {...bundle} /> },
];

export function CatalogTab(): ReactNode {
  const action = (
    <DialogButton label="Add bundle" tone="primary" icon={Plus} refusal={useRefusal('administer')}>
      {(close) => <Upload close={close} />}
    </DialogButton>
  );
  return (
    <Card title="Operator bundles" hint="What clusters can install" actions={action} isFlush>
      <PagedTable
        label="Operator bundles"
        paging={usePaged<OperatorBundleView>(CATALOG)}
        columns={COLUMNS}
        keyOf={({ id }) => id}
        empty={
          <Empty icon={Package} title="No bundles yet">
            Split an operator's bundle with <code>tidegate operators split</code>, and add both
            halves.
          </Empty>
        }
      />
    </Card>
  );
}

function Terms({ provides, requires, warnings }: OperatorBundleView): ReactNode {
  const served = provides.flatMap(({ crd, served }) => served.map((version) => ({ crd, version })));
  return (
    <div className="stack tight">
      <Chips items={[...served, ...requires].map(({ crd, version }) => `${crd}/${version}`)} />
      {warnings.length > 0 && (
        <More summary={counted(warnings.length, 'warning')}>
          <Points points={warnings.map(({ message }) => message)} />
        </More>
      )}
    </div>
  );
}

function Deletion({ id, kind, package: name, version }: OperatorBundleView): ReactNode {
  const subject = `${KINDS[kind]} ${name} ${version}`;
  return (
    <ConfirmButton
      label="Delete"
      subject={subject}
      title={`Delete ${subject}`}
      tone="danger"
      refusal={useRefusal('administer')}
      request={{ method: 'DELETE', path: CATALOG + path`/${id}` }}
      done="Deleted."
    >
      <p>No cluster changes. This is refused while a cluster or a plan uses the bundle.</p>
    </ConfirmButton>
  );
}

function Upload({ close }: { close: () => void }): ReactNode {
  const id = useId();
  const [replace, setReplace] = useState(false);
  const [files, setFiles] = useState<{ path: string; body: string }[]>([]);

  async function read(chosen: File[]): Promise<void> {
    setFiles([]);
    const documents = chosen.filter(({ name }) => /\.(ya?ml|json)$/i.test(name));
    const reading = documents.map(async (file) => ({
      // A browser starts each path with the name of the chosen folder.
      path: file.webkitRelativePath.replace(/^[^/]*\//, ''),
      body: await file.text(),
    }));
    setFiles(await Promise.all(reading));
  }

  return (
    <ChangeForm
      request={{ method: 'POST', path: CATALOG, body: { files, replace } }}
      verb="Add bundle"
      refusal={files.length === 0 ? 'Choose a folder that holds a bundle.' : undefined}
      done="Added."
      close={close}
    >
      <div className="field">
        <label htmlFor={id}>Folder</label>
        <input
          id={id}
          type="file"
          {...{ webkitdirectory: '' }}
          aria-describedby={`${id}-hint`}
          onChange={(event) => void read([...(event.target.files ?? [])])}
        />
        <p className="hint" id={`${id}-hint`}>
          The <code>api</code> or the <code>controller</code> that{' '}
          <code>tidegate operators split</code> has written.
        </p>
      </div>
      <CheckField
        label="Replace that of the same version"
        hint="Only failed installs may be using it."
        value={replace}
        onChange={setReplace}
      />
    </ChangeForm>
  );
}
