import { ExternalLink } from 'lucide-react';
import { Fragment, type ReactNode } from 'react';
import { Link } from 'react-router';
import type { ConfigView, RolloutView, VersionView } from '#api';
import { path } from '../api/client';
import { useRead, type Read } from '../api/reads';
import { LinkButton } from '../kit/button';
import { number, shortId } from '../text';

export function FleetLink({ name }: { name: string | null }): ReactNode {
  if (name === null) return <span className="hint">Unassigned</span>;
  return <Link to={path`/fleets/${name}`}>{name}</Link>;
}

export function AgentLink({ id, name }: { id: string; name: string | null }): ReactNode {
  return <Link to={path`/agents/${id}`}>{name ?? shortId(id)}</Link>;
}

/** The first few agents of `total`. */
export function AgentSample(props: {
  agents: { id: string; name: string | null }[];
  total: number;
}): ReactNode {
  const shown = props.agents.slice(0, 5);
  return (
    <p className="hint">
      {shown.map((agent, index) => (
        <Fragment key={agent.id}>
          {index > 0 && ', '}
          <AgentLink {...agent} />
        </Fragment>
      ))}
      {props.total > shown.length && ` and ${number(props.total - shown.length)} more`}
    </p>
  );
}

export function useVersion(id: string | null | undefined): Read<VersionView> {
  return useRead(path`/versions/${id ?? ''}`, {}, { enabled: Boolean(id), isFinal: true });
}

/** Such as `main@4F7K2Q`. */
export function useVersionLabel(id: string | null | undefined): string {
  return `${useVersion(id).data?.name ?? ''}@${shortId(id ?? '')}`;
}

/** What a rollout moves its fleet to. */
export function useSubject({ version, collectorVersion }: RolloutView): string {
  const label = useVersionLabel(version);
  return collectorVersion ? `Collector ${collectorVersion}` : label;
}

export function VersionLink({ id }: { id: string | null }): ReactNode {
  const label = useVersionLabel(id);
  if (id === null) return <span className="hint">None</span>;
  return <Link to={path`/versions/${id}`}>{label}</Link>;
}

export function VersionChange({ from, to }: { from: string | null; to: string }): ReactNode {
  return (
    <>
      From {from ? <VersionLink id={from} /> : 'no version'} to <VersionLink id={to} />
    </>
  );
}

export function WorkflowLink({ url }: { url: string | null }): ReactNode {
  if (!url) return null;
  return (
    <LinkButton to={url} opens="tab" tone="quiet" icon={ExternalLink}>
      Temporal
    </LinkButton>
  );
}

/** Of its page, and in the API. */
export function configPath(config: Pick<ConfigView, 'fleet' | 'kind' | 'name'>): string {
  return path`/fleets/${config.fleet}/${`${config.kind}s`}/${config.name}`;
}
