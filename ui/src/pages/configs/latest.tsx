import type { ReactNode } from 'react';
import type { ConfigView, VersionView } from '#api';
import { path } from '../../api/client';
import { queryClient, useRead } from '../../api/reads';
import { useSegment } from '../../kit/address';
import { Loaded } from '../../kit/loaded';
import { configPath } from '../../parts/links';
import { words } from '../../text';

export interface EditorProps {
  fleet: string;
  /** Undefined for one that has yet to be saved. */
  latest?: VersionView;
}

interface LatestProps {
  kind: ConfigView['kind'];
  children: (props: EditorProps) => ReactNode;
}

/** Reads the latest version of the config or bundle that the address names. */
export function Latest({ kind, children }: LatestProps): ReactNode {
  const [fleet, name] = [useSegment('fleet'), useSegment('name')];
  if (name === '') return children({ fleet });
  return (
    <Saved key={`${fleet}/${name}`} {...{ fleet, kind, name }}>
      {children}
    </Saved>
  );
}

function Saved(props: LatestProps & { fleet: string; name: string }): ReactNode {
  const config = useRead<ConfigView>(configPath(props));
  const id = config.data?.current ?? '';
  const options = { enabled: id !== '', isFinal: true, keepsLast: true };
  const version = useRead<VersionView>(path`/versions/${id}`, {}, options);
  const page = words(props.kind);
  return (
    <Loaded read={config} page={page}>
      {() => (
        <Loaded read={version} page={page}>
          {(latest) => props.children({ fleet: props.fleet, latest })}
        </Loaded>
      )}
    </Loaded>
  );
}

/** Shows a version that was just saved at once, or the editor would flash the one before. */
export function showSaved(version: VersionView): void {
  queryClient.setQueryData([path`/versions/${version.id}`], version);
  queryClient.setQueryData<ConfigView>(
    [configPath(version)],
    (config) => config && { ...config, current: version.id },
  );
}
