import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Agent, fetch } from 'undici';
import { afterAll, beforeAll, expect } from 'vitest';
import { spawnLogged } from '../../../src/dev/embedded/child.js';
import { condaBinFolder } from '../../../src/dev/embedded/conda.js';
import { freePort } from '../../../src/dev/embedded/ports.js';
import { signal } from '../../../src/system/processes.js';
import { eventually } from '../../support/until.js';

const FETCH_TIMEOUT_MS = 900_000;

/** A kube-apiserver on an etcd of its own, for all tests of a file. No controllers run, and no kubelet. */
export function useKubernetes() {
  const kubernetes = {};
  const children = [];
  let folder;
  beforeAll(async () => {
    folder = await mkdtemp(join(tmpdir(), 'tidegate-kubernetes-'));
    Object.assign(kubernetes, await start(folder, children));
  }, FETCH_TIMEOUT_MS);
  afterAll(async () => {
    for (const { pid } of children) signal(pid, 'SIGKILL');
    await Promise.all(children.map(({ exited }) => exited));
    await rm(folder, { recursive: true, force: true });
  });
  return kubernetes;
}

async function start(folder, children) {
  const run = async (spec, program, flags) => {
    const bin = await condaBinFolder({ spec, program }, { env: process.env, say: console.log });
    const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
    const child = await spawnLogged(
      { file: join(bin, program), args, env: {} },
      join(folder, `${program}.log`),
    );
    children.push(child);
  };
  const etcd = `http://127.0.0.1:${await freePort()}`;
  const port = await freePort();
  const server = `https://127.0.0.1:${port}`;
  const token = randomUUID();
  const key = join(folder, 'accounts.key');
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  await writeFile(key, privateKey.export({ type: 'pkcs1', format: 'pem' }));
  await writeFile(join(folder, 'tokens.csv'), `${token},admin,1,system:masters\n`);

  await run('etcd=3.4', 'etcd', {
    'data-dir': join(folder, 'etcd'),
    'listen-client-urls': etcd,
    'advertise-client-urls': etcd,
    'listen-peer-urls': `http://127.0.0.1:${await freePort()}`,
  });
  await run('kubernetes-server=1.34', 'kube-apiserver', {
    'etcd-servers': etcd,
    'bind-address': '127.0.0.1',
    'advertise-address': '127.0.0.1',
    'secure-port': port,
    'endpoint-reconciler-type': 'none',
    'cert-dir': folder,
    'service-account-key-file': key,
    'service-account-signing-key-file': key,
    'service-account-issuer': server,
    'token-auth-file': join(folder, 'tokens.csv'),
    'authorization-mode': 'RBAC',
    'service-cluster-ip-range': '192.0.2.0/24',
    // Calls to webhooks then look for a pod, find none, and never leave this machine.
    'enable-aggregator-routing': true,
  });

  const ca = join(folder, 'apiserver.crt');
  const client = await eventually(async () => {
    const candidate = clientOf(server, token, await readFile(ca, 'utf8'));
    expect((await candidate.call('GET', '/readyz')).status).toBe(200);
    return candidate;
  });
  const kubeconfig = join(folder, 'kubeconfig');
  const config = {
    'current-context': 'test',
    contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
    clusters: [{ name: 'test', cluster: { server, 'certificate-authority': ca } }],
    users: [{ name: 'test', user: { token } }],
  };
  await writeFile(kubeconfig, JSON.stringify(config));
  return { ...client, kubeconfig };
}

/** Apart from the product's own, so that the two cannot share a mistake. */
function clientOf(server, token, ca) {
  const dispatcher = new Agent({ connect: { ca } });
  async function call(method, path, body) {
    const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
    const headers = { Authorization: `Bearer ${token}`, 'Content-Type': type };
    const response = await fetch(server + path, {
      method,
      headers,
      body: body && JSON.stringify(body),
      dispatcher,
    });
    const text = await response.text();
    return { status: response.status, body: text.startsWith('{') ? JSON.parse(text) : text };
  }
  const succeeding = (method) => async (path, body) => {
    const answer = await call(method, path, body);
    if (answer.status < 300) return answer.body;
    throw new Error(`${method} ${path} gave ${answer.status}: ${JSON.stringify(answer.body)}`);
  };
  const [get, post, patch, remove] = ['GET', 'POST', 'PATCH', 'DELETE'].map(succeeding);
  return { call, get, post, patch, delete: remove };
}
