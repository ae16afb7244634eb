import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFailed, onTestFinished } from 'vitest';
import { birthOf, signal } from '../../../src/system/processes.js';
import { stillRunning } from '../../unit/embedded/support.js';
import { offerOf, startServer } from '../../unit/opamp/loopback-server.js';
import { aShell } from '../cli.js';
import { packageOffer } from '../packages.js';
import { eventually, until } from '../until.js';
import { standIn } from './stand-in.js';

export const TOKEN = 'tge_a-token-for-this-test';

const linesOf = (path) => (existsSync(path) ? readFileSync(path, 'utf8').split('\n') : []);

/** A stand-in agent, the real `tidegate supervise`, and a server that says what it is told to. */
export async function aSupervisedHost({ files = {}, flags = [], type = 'otelcol', tls } = {}) {
  const shell = aShell();
  const server = await startServer({ tls });
  const at = (...names) => join(shell.folder, ...names);
  mkdirSync(at('etc'));
  for (const [name, body] of Object.entries(files)) writeFileSync(at('etc', name), body);
  shell.write('token', `${TOKEN}\n`);
  writeFileSync(at('agent'), standIn('1.0.0'), { mode: 0o755 });
  onTestFailed(() => console.error(host.job?.stderr.slice(-3000)));
  // An agent outlives a supervisor that a test has killed.
  onTestFinished(async () => {
    const record = linesOf(at('state', 'process.json')).join('');
    const { pid, birth } = JSON.parse(record || '{}');
    if (birth && birth === (await birthOf(pid))) signal(-pid, 'SIGKILL');
  });

  const host = {
    shell,
    server,
    at,
    job: undefined,
    /** A later flag replaces an earlier one. The long wait ends when the agent says it is ready. */
    line: (more = []) => [
      ...['supervise', '--type', type, '--server', server.url, '--token-file', 'token'],
      ...['--binary', './agent', '--config-path', 'etc/main.yaml', '--state-dir', 'state'],
      ...['--heartbeat', '30ms', '--settle', '40s', '--after-ready', '1ms', ...flags, ...more],
    ],
    launch(more, env) {
      host.job = shell.start(host.line(more), { env: { EVENTS: at('events'), ...env } });
      return host.job;
    },
    /** Forgets what the server has heard, and waits until the agent's first start has an outcome. */
    async start(more, env) {
      server.replies.length = 0;
      server.messages.length = 0;
      host.launch(more, env);
      await until(() => ![undefined, 'Starting'].includes(host.last('health')?.status));
      return host;
    },
    end(name) {
      host.job.child.kill(name);
      return host.job.ended;
    },

    last: (part) => server.reported(part).at(-1),
    version: () => host.last('description').identifying['service.version'],
    reports: (part, fields) => eventually(() => expect(host.last(part)).toMatchObject(fields)),
    offer: (bodies, hash = JSON.stringify(bodies)) => server.replies.push(offerOf(hash, bodies)),
    /** Takes a lone config's text, or a bundle. Returns the final status. */
    apply(config, hash) {
      const outcome = outcomeOf('remoteConfigStatus', (status) => status, ['applied', 'failed']);
      host.offer(typeof config === 'string' ? { 'tidegate.yaml': config } : config, hash);
      return outcome;
    },
    offerVersion: (version, file) => server.replies.push({ packages: packageOffer(version, file) }),
    install(version, file) {
      const first = ({ packages }) => packages[0];
      const outcome = outcomeOf('packageStatuses', first, ['installed', 'failed']);
      host.offerVersion(version, file);
      return outcome;
    },

    events: () =>
      linesOf(at('events'))
        .map((line) => line.trim())
        .filter(Boolean),
    pids: () => linesOf(at('events.pids')).filter(Boolean).map(Number),
    livePids: () => stillRunning(host.pids()),
    /** The version and the configs of the one agent that runs. */
    async running() {
      expect(await host.livePids()).toHaveLength(1);
      const loaded = host.events().findLast((event) => /^(start|reload) /.test(event));
      return loaded.replace(/^\w+ /, '');
    },
    files: () =>
      Object.fromEntries(
        readdirSync(at('etc')).map((name) => [name, readFileSync(at('etc', name), 'utf8')]),
      ),
  };

  function outcomeOf(part, pick, finals) {
    const heard = server.reported(part).length;
    const news = () => server.reported(part).slice(heard).map(pick);
    return until(() => news().find(({ status }) => finals.includes(status)));
  }
  return host;
}
