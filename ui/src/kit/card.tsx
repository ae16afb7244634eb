import { useId, useState, type ReactNode } from 'react';

interface CardProps {
  title?: string;
  hint?: ReactNode;
  actions?: ReactNode;
  /** Its content runs to the edges, as a table or an editor does. */
  isFlush?: boolean;
  children: ReactNode;
}

export function Card({ title, hint, actions, isFlush, children }: CardProps): ReactNode {
  const id = useId();
  return (
    <section className="card" aria-labelledby={title && id}>
      {title && (
        <div className="card-header">
          <div>
            <h2 id={id}>{title}</h2>
            {hint && <p className="hint">{hint}</p>}
          </div>
          {actions && <div className="actions">{actions}</div>}
        </div>
      )}
      <div className={isFlush ? 'card-body flush' : 'card-body stack'}>{children}</div>
    </section>
  );
}

/** Names and values. Those without a value are left out. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }): ReactNode {
  const known = Object.entries(facts).filter(([, value]) => Boolean(value) || value === 0);
  return (
    <dl className="facts">
      {known.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

/** Its content is read and drawn only once it has been opened. */
export function More({ summary, children }: { summary: string; children: ReactNode }): ReactNode {
  const [wasOpened, setOpened] = useState(false);
  return (
    <details onToggle={() => setOpened(true)}>
      <summary>{summary}</summary>
      {wasOpened && <div className="stack">{children}</div>}
    </details>
  );
}

export function Chips({ items }: { items: string[] }): ReactNode {
  if (items.length === 0) return null;
  return (
    <span className="chips">
      {items.map((item, index) => (
        <code key={index}>{item}</code>
      ))}
    </span>
  );
}

export function pairsOf(record: Record<string, string>): string[] {
  return Object.entries(record).map(([key, value]) => `${key}=${value}`);
}
