import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { ChangesView, EntryView, ImpactView } from '#api';
import { path } from '../../api/client';
import { Card, Chips, More } from '../../kit/card';
import { Empty } from '../../kit/loaded';
import { Notice, Points } from '../../kit/notice';
import { Status } from '../../kit/status';

type Use = ImpactView['affected'][number]['uses'][number];
type Entry = EntryView & { uses?: Use[] };

interface EntriesProps {
  title: string;
  hint?: string;
  entries: Entry[];
  /** What to say if there are none. Without it, the card is left out. */
  none?: string;
}

export function Entries({ title, hint, entries, none }: EntriesProps): ReactNode {
  if (entries.length === 0 && !none) return null;
  return (
    <Card title={`${title} (${entries.length})`} hint={hint} isFlush>
      {entries.length === 0 && none && <Empty title={none} />}
      <ul className="items">
        {entries.map((entry, index) => (
          <Item key={index} {...entry} />
        ))}
      </ul>
    </Card>
  );
}

function Item({
  kind,
  version,
  repo,
  components,
  text,
  notes,
  links,
  affects,
  uses,
}: Entry): ReactNode {
  return (
    <li>
      <div className="spread">
        <span className="actions">
          <Status state={kind} isBadge />
          <Chips items={components} />
          {!uses && Boolean(affects?.length) && <span className="badge">In use</span>}
        </span>
        <span className="actions hint">
          {links.map((link) => (
            <a key={link} href={link} target="_blank" rel="noreferrer">
              #{link.split('/').at(-1)}
            </a>
          ))}
          {repo} {version}
        </span>
      </div>
      <p>
        <Marked text={text} />
      </p>
      {uses?.map((use, index) => (
        <Place key={index} {...use} />
      ))}
      {notes && (
        <More summary="Notes">
          <p className="prose">
            <Marked text={notes} />
          </p>
        </More>
      )}
    </li>
  );
}

/** Of a changelog's Markdown only code spans are set apart. All else stays text. */
function Marked({ text }: { text: string }): ReactNode {
  return text
    .split(/`([^`\n]+)`/)
    .map((part, index) => (index % 2 === 1 ? <code key={index}>{part}</code> : part));
}

function Place({ component, id, config, file, line, version, source }: Use): ReactNode {
  const where = [config, file, line && `line ${line}`].filter(Boolean).join(', ');
  return (
    <p className="hint">
      <code>{id ?? component}</code> in{' '}
      {version ? <Link to={path`/versions/${version}`}>{where}</Link> : where} ({source})
    </p>
  );
}

export function Unknowns({
  unknown,
  gaps = [],
}: Pick<ChangesView, 'unknown'> & { gaps?: string[] }): ReactNode {
  const points = [...unknown.map(({ text }) => text), ...gaps];
  if (points.length === 0) return null;
  return (
    <Notice tone="unknown" title="This is not the whole picture">
      <Points points={[...new Set(points)]} />
    </Notice>
  );
}

export function Changes({ breaking, deprecations, unknown, packaging }: ChangesView): ReactNode {
  const none = unknown.length > 0 ? 'None that is known' : 'None';
  return (
    <>
      <Unknowns unknown={unknown} />
      <Entries title="Breaking changes" entries={breaking} none={none} />
      <Entries title="Deprecations" entries={deprecations} none={none} />
      <Entries title="Packaging" hint="Of the official distributions" entries={packaging} />
    </>
  );
}
