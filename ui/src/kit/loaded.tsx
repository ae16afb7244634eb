import type { LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Preview } from '../api/preview';
import type { Read } from '../api/reads';
import { Button } from './button';
import { ErrorNotice } from './notice';
import { PageHeader } from './page-header';

interface LoadedProps<Data> {
  read: Read<Data>;
  /** The title of a page that has nothing to show without this. */
  page?: string;
  children: (data: Data) => ReactNode;
}

/** The loading and error states of a read. What was read stays on screen through an outage. */
export function Loaded<Data>({ read, page, children }: LoadedProps<Data>): ReactNode {
  const { data, error } = read;
  const isGone = error?.problem.status === 404;
  if (data !== undefined && !isGone) return children(data);
  if (!error) return <Skeleton />;

  const retry = error.isPassing && <Button onClick={() => void read.refetch()}>Try again</Button>;
  return (
    <>
      {page && <PageHeader title={page} />}
      <ErrorNotice error={error} actions={retry} />
    </>
  );
}

export function Skeleton(): ReactNode {
  return (
    <div className="skeleton" role="status" aria-label="Loading" aria-busy>
      <span />
      <span />
      <span />
    </div>
  );
}

/** An answer for an earlier input is dimmed until the next arrives. */
export function Previewed<Data>(props: {
  preview: Preview<Data>;
  children: (data: Data) => ReactNode;
}): ReactNode {
  const { data, error, isCurrent } = props.preview;
  if (error) return <ErrorNotice error={error} />;
  if (data === undefined) return <Skeleton />;
  return (
    <div className="stack preview" aria-busy={!isCurrent}>
      {props.children(data)}
    </div>
  );
}

interface EmptyProps {
  icon?: LucideIcon;
  title: string;
  action?: ReactNode;
  children?: ReactNode;
}

export function Empty({ icon: Icon, title, action, children }: EmptyProps): ReactNode {
  return (
    <div className="empty">
      {Icon && <Icon aria-hidden />}
      <strong>{title}</strong>
      {children && <p>{children}</p>}
      {action}
    </div>
  );
}
