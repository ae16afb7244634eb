import type { ReactNode } from 'react';
import { useRouteError } from 'react-router';
import { Button, LinkButton } from '../kit/button';
import { PageHeader } from '../kit/page-header';

export function MissingPage(): ReactNode {
  return (
    <PageHeader title="No such page" lede="Check the address, or start from the overview.">
      <LinkButton to="/">Go to the overview</LinkButton>
    </PageHeader>
  );
}

export function BrokenPage(): ReactNode {
  const error = useRouteError();
  return (
    <>
      <PageHeader
        title="This page broke"
        lede="If Tidegate has just been upgraded, reloading mends it. Unsaved edits are kept."
      >
        <Button tone="primary" onClick={() => location.reload()}>
          Reload
        </Button>
      </PageHeader>
      <pre className="code-block">{String(error)}</pre>
    </>
  );
}
