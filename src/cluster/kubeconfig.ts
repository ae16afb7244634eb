import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node';
import { invalid, messageOf, type DomainError } from '../domain/errors.js';

/** As kubectl finds it, but without the last resort of whatever listens on localhost:8080. */
export function findKubeconfig(file: string | undefined): KubeConfig | undefined {
  const { KUBECONFIG, KUBERNETES_SERVICE_HOST } = process.env;
  const hasDefault = !!KUBECONFIG || existsSync(join(homedir(), '.kube', 'config'));
  if (file === undefined && !hasDefault && !KUBERNETES_SERVICE_HOST) return undefined;
  const config = new KubeConfig();
  try {
    if (file !== undefined) config.loadFromFile(file);
    else if (hasDefault) config.loadFromDefault();
    else config.loadFromCluster();
  } catch (error) {
    // The rest of a parser's message quotes the file, and so its credentials.
    const [cause] = messageOf(error).split('\n');
    throw noKubeconfig(`The kubeconfig cannot be read (${cause}).`);
  }
  if (!config.getCurrentCluster()) throw noKubeconfig('The kubeconfig has no current context.');
  return config;
}

export function noKubeconfig(problem: string): DomainError {
  const remedy = 'Give one that kubectl can use in --kubeconfig, or run sync in a pod.';
  return invalid('no_kubeconfig', problem, remedy);
}
