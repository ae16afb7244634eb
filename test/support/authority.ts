import { execFileSync } from 'node:child_process';
import { X509Certificate } from 'node:crypto';
import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const DAY_MS = 24 * 60 * 60 * 1000;
const NEW_KEY = '-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes';

/** "openssl ca" is the one command that takes any dates in every version. */
const CONFIG = `
[req]
distinguished_name = anything
[root]
basicConstraints = critical,CA:true
[ca]
default_ca = own
[own]
database = index
serial = serial
new_certs_dir = .
default_md = sha256
policy = anything
unique_subject = no
copy_extensions = copy
[anything]
commonName = supplied
`;

const dateIn = (days) =>
  new Date(Date.now() + days * DAY_MS).toISOString().replace(/^20|[-:T]|\.\d+/g, '');

/** A private CA in a new folder below `parent`. Trust it by its `file` or its `pem`. */
export function anAuthority(parent) {
  const cwd = mkdtempSync(join(parent, 'ca-'));
  const openssl = (line) =>
    execFileSync('openssl', `${line} -config config`.split(' '), { cwd, stdio: 'pipe' });
  const read = (name) => readFileSync(join(cwd, name), 'utf8');
  for (const [name, text] of Object.entries({ config: CONFIG, index: '', serial: '01' })) {
    writeFileSync(join(cwd, name), text);
  }
  const subject = `-subj /CN=${cwd.slice(-9)}`;
  openssl(`req -x509 ${NEW_KEY} ${subject} -days 2 -extensions root -keyout ca.key -out ca.crt`);
  let issued = 0;

  return {
    file: join(cwd, 'ca.crt'),
    pem: read('ca.crt'),
    /** It is valid `from` and `to` so many days from now. `files` is a section of the settings. */
    issue({ names = 'IP:127.0.0.1', from = -1, to = 1 } = {}) {
      const name = `leaf-${++issued}`;
      const request = `-subj /CN=${name} -addext subjectAltName=${names}`;
      openssl(`req -new ${NEW_KEY} ${request} -keyout ${name}.key -out request`);
      const dates = `-startdate ${dateIn(from)} -enddate ${dateIn(to)}`;
      openssl(
        `ca -batch -notext -cert ca.crt -keyfile ca.key ${dates} -in request -out ${name}.crt`,
      );
      const pems = { cert: read(`${name}.crt`), key: read(`${name}.key`) };
      return {
        pems,
        files: { certFile: join(cwd, `${name}.crt`), keyFile: join(cwd, `${name}.key`) },
        fingerprint: new X509Certificate(pems.cert).fingerprint256,
      };
    },
  };
}
