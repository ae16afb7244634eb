import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { payloadsOf } from './histories.js';
import { aCertificate, startServer } from './loopback.js';
import { until } from './until.js';

export const LOOPBACK = { allowedCidrs: ['127.0.0.1/32'] };

/** Of no shape that redaction would know by itself. */
export const aToken = () => `telltale${randomBytes(4).toString('hex')}`;

export const basic = (token, user = 'x-access-token') => btoa(`${user}:${token}`);

/** The real `git http-backend` behind TLS and Basic auth. Its `settings` fetch from it. */
export async function startGitServer(repository) {
  const tls = aCertificate(repository.outer);
  const server = await startServer({ tls });
  const tokenFile = join(repository.outer, 'token');
  let held;

  async function serve(request) {
    if (request.headers.authorization !== `Basic ${basic(server.token, server.user)}`) {
      return { status: 401, headers: { 'WWW-Authenticate': 'Basic realm="git"' } };
    }
    const answer = await runBackend(repository, request);
    if (held && answer.body.includes('packfile\n')) {
      const { reached, released } = held;
      held = undefined;
      reached();
      await released;
    }
    return answer;
  }

  Object.assign(server, {
    settings: { url: `${server.origin}/repository`, tokenFile, caFile: tls.file },
    /** Changes the token, both here and in its file. */
    rotate() {
      server.token = aToken();
      writeFileSync(tokenFile, `${server.token}\n`);
    },
    /** Keeps the next commit that is fetched back, until `release`. */
    holdNextFetch() {
      const hold = {};
      held = { released: new Promise((resolve) => (hold.release = resolve)) };
      hold.isReached = new Promise((resolve) => (held.reached = resolve));
      onTestFinished(() => hold.release());
      return hold;
    },
    reset() {
      Object.assign(server, { answer: serve, requests: [], connections: 0, isDown: false });
      server.user = undefined;
      server.rotate();
    },
  });
  server.reset();
  return server;
}

async function runBackend(repository, { method, url, headers, body }) {
  const [path, query = ''] = url.split('?');
  const env = {
    PATH: process.env.PATH,
    GIT_PROJECT_ROOT: repository.outer,
    GIT_HTTP_EXPORT_ALL: '1',
    GIT_PROTOCOL: headers['git-protocol'],
    REQUEST_METHOD: method,
    PATH_INFO: path,
    QUERY_STRING: query,
    CONTENT_TYPE: headers['content-type'],
    HTTP_CONTENT_ENCODING: headers['content-encoding'],
  };
  const backend = spawn('git', ['http-backend'], { env, stdio: ['pipe', 'pipe', 'ignore'] });
  backend.stdin.on('error', () => {}).end(body);
  const output = await buffer(backend.stdout);

  const end = output.indexOf('\r\n\r\n');
  const lines = output.subarray(0, end).toString().split('\r\n');
  const { Status = '200', ...fields } = Object.fromEntries(lines.map((line) => line.split(': ')));
  return { status: parseInt(Status), headers: fields, body: output.subarray(end + 4) };
}

/** To be the TMPDIR of whoever fetches, so that what a fetch leaves behind can be told. */
export function aTemporaryFolder(repository) {
  const path = join(repository.outer, 'tmp');
  mkdirSync(path);
  const checkouts = () => readdirSync(path).filter((name) => name.startsWith('tidegate-git-'));
  return { path, checkouts };
}

function procFile(pid, name) {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'utf8');
  } catch {
    return '';
  }
}

/** Those that have not ended, with their arguments and environment as `shown`. */
export function descendantsOf(pid) {
  const parentOf = (each) => Number(/^PPid:\s+(\d+)/m.exec(procFile(each, 'status'))?.[1]);
  const children = readdirSync('/proc').filter(
    (each) => /^\d+$/.test(each) && parentOf(each) === Number(pid),
  );
  return children.flatMap((child) => [
    {
      shown: procFile(child, 'cmdline') + procFile(child, 'environ'),
      isRunning: () => procFile(child, 'cmdline') !== '',
    },
    ...descendantsOf(child),
  ]);
}

async function syncHistories({ client }, { taskQueue }) {
  const query = `TaskQueue = '${taskQueue}' AND WorkflowType = 'gitSyncWorkflow'`;
  const histories = [];
  for await (const { history } of client.workflow.list({ query }).intoHistories()) {
    histories.push(history);
  }
  return histories;
}

/** Waits until the sync that this answer has started is over, and gives its history. */
export function historyOfSync(temporal, stack, { requestedAt }) {
  return until(async () => {
    const histories = await syncHistories(temporal, stack);
    const own = histories.find((history) => payloadsOf(history).includes(requestedAt));
    return own?.events.at(-1).workflowExecutionCompletedEventAttributes && own;
  });
}
