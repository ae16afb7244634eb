import { ChevronRight } from 'lucide-react';
import { Fragment, useEffect, type ReactNode } from 'react';
import { Link, NavLink } from 'react-router';

export type Place = readonly [to: string, label: string];

interface PageHeaderProps {
  title: string;
  /** The pages above this one. */
  trail?: Place[];
  badges?: ReactNode;
  /** The answer to the page's question. */
  lede?: ReactNode;
  /** Its actions. */
  children?: ReactNode;
}

let isFirstPage = true;

export function PageHeader({ title, trail, badges, lede, children }: PageHeaderProps): ReactNode {
  // A new page starts the keyboard and the screen reader at its top, as a page load does.
  useEffect(() => {
    if (!isFirstPage) document.getElementById('content')?.focus({ preventScroll: true });
    isFirstPage = false;
  }, []);

  return (
    <div className="page-header">
      <title>{`${title} · Tidegate`}</title>
      <div>
        {trail && (
          <nav className="trail" aria-label="Breadcrumb">
            {trail.map(([to, label]) => (
              <Fragment key={to}>
                <Link to={to}>{label}</Link>
                <ChevronRight aria-hidden />
              </Fragment>
            ))}
          </nav>
        )}
        <div className="page-title">
          <h1>{title}</h1>
          {badges}
        </div>
        {lede && <p className="lede">{lede}</p>}
      </div>
      {children && <div className="actions">{children}</div>}
    </div>
  );
}

export function Tabs({ label, places }: { label: string; places: Place[] }): ReactNode {
  return (
    <nav className="tabs" aria-label={label}>
      {places.map(([to, name]) => (
        <NavLink key={to} to={to} end preventScrollReset>
          {name}
        </NavLink>
      ))}
    </nav>
  );
}
