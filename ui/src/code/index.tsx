// CodeMirror, the YAML parser and the graph layout load only on the pages that show code.
import { lazy, Suspense, type ComponentType, type ReactNode } from 'react';
import { Skeleton } from '../kit/loaded';

function onDemand<Props extends object>(
  load: () => Promise<ComponentType<Props>>,
): (props: Props) => ReactNode {
  const Loaded: ComponentType<Props> = lazy(async () => ({ default: await load() }));
  return function OnDemand(props) {
    return (
      <Suspense fallback={<Skeleton />}>
        <Loaded {...props} />
      </Suspense>
    );
  };
}

export const Editor = onDemand(async () => (await import('./editor')).Editor);
export const TextDiff = onDemand(async () => (await import('./text-diff')).TextDiff);
export const PipelineGraph = onDemand(async () => (await import('./graph')).PipelineGraph);
