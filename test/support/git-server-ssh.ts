import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import ssh2 from 'ssh2';

export function aKey(folder, name, passphrase = '') {
  const file = join(folder, name);
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', passphrase, '-C', 'test', '-f', file]);
  return { file, public: readFileSync(`${file}.pub`, 'utf8') };
}

/** An ssh server that runs the real `git upload-pack` for one key. Its `settings` fetch from it. */
export async function startSshServer(repository) {
  // With all that a shell or ssh's own options would take apart.
  const folder = join(repository.outer, `Ada's "ssh" keys, 100%d`);
  mkdirSync(folder);
  const [hostKey, key] = [aKey(folder, 'host key'), aKey(folder, 'deploy key')];
  const allowed = ssh2.utils.parseKey(key.public);
  const handle = { folder, hostKey, logins: 0, connections: 0 };

  function authenticate(login) {
    handle.logins += 1;
    const isKnown = login.method === 'publickey' && login.key.data.equals(allowed.getPublicSSH());
    const isProven = () => !login.signature || allowed.verify(login.blob, login.signature) === true;
    if (login.username === 'git' && isKnown && isProven()) login.accept();
    else login.reject(['publickey']);
  }

  const server = new ssh2.Server({ hostKeys: [readFileSync(hostKey.file)] }, (client) => {
    handle.connections += 1;
    client.on('error', () => {});
    client.on('authentication', authenticate);
    client.on('session', (accept) => serveSession(accept(), repository));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();

  const knownHostsFile = join(folder, 'known hosts');
  const url = `ssh://git@127.0.0.1:${port}/fleets.git`;
  return Object.assign(handle, {
    port,
    settings: { url, sshKeyFile: key.file, knownHostsFile },
    /** Makes this the only entry of the known hosts. */
    know: (host, known = hostKey) =>
      writeFileSync(knownHostsFile, `[${host}]:${port} ${known.public}`),
    stop: () => server.close(),
  });
}

function serveSession(session, repository) {
  const env = { PATH: process.env.PATH };
  session.on('env', (accept, _reject, { key, val }) => {
    if (key === 'GIT_PROTOCOL') env.GIT_PROTOCOL = val;
    accept?.();
  });
  session.on('exec', (accept, reject, { command }) => {
    if (command !== "git-upload-pack '/fleets.git'") return reject();
    const channel = accept();
    const git = spawn('git', ['upload-pack', repository.folder], { env });
    channel.pipe(git.stdin).on('error', () => {});
    git.stdout.pipe(channel, { end: false });
    git.on('close', (code) => {
      channel.exit(code ?? 1);
      channel.end();
    });
  });
}
