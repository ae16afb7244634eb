import { z } from 'zod';
import { positiveDurationSchema } from '../domain/duration.js';
import { section } from './settings-section.js';

/** A process without the api role answers its probes on the `api` port. */
export type PortName = 'api' | 'opamp';

export interface PortFiles {
  /** Where in the settings the pair was named. */
  section: string;
  certFile: string;
  keyFile: string;
  clientCaFile?: string;
}

interface Pair {
  certFile?: string;
  keyFile?: string;
}

const file = z.string().min(1).optional();

function checkBothOrNeither({ certFile, keyFile }: Pair, context: z.RefinementCtx): void {
  if ((certFile === undefined) === (keyFile === undefined)) return;
  context.addIssue({ code: 'custom', message: 'Give both certFile and keyFile, or neither.' });
}

const keyFile = file.describe('Its private key, as PEM and without a passphrase.');

export const tlsSchema = section({
  certFile: file.describe('Turns on TLS for both ports: a PEM certificate, then its chain.'),
  keyFile,
  api: section({ certFile: file.describe('A certificate for `port` alone.'), keyFile }).superRefine(
    checkBothOrNeither,
  ),
  opamp: section({
    certFile: file.describe('A certificate for `opampPort` alone.'),
    keyFile,
    clientCaFile: file.describe('Agents must also present a certificate from one of these CAs.'),
  }).superRefine(checkBothOrNeither),
  reloadInterval: positiveDurationSchema
    .default('10s')
    .describe('How often these files are read again.'),
})
  .superRefine(checkBothOrNeither)
  .refine(({ certFile, opamp }) => !opamp.clientCaFile || (opamp.certFile ?? certFile), {
    path: ['opamp', 'clientCaFile'],
    message: 'Client certificates need TLS. Set certFile and keyFile too.',
  });

export type TlsSettings = z.output<typeof tlsSchema>;

export const temporalTlsSchema = section({
  enabled: z
    .boolean()
    .optional()
    .describe('By default, on if an API key or any other key of this section is set.'),
  caFile: file.describe("The CAs to trust for Temporal's certificate, in place of the usual."),
  certFile: file.describe('A client certificate, for mutual TLS.'),
  keyFile,
  serverName: z
    .string()
    .min(1)
    .optional()
    .describe("The name in Temporal's certificate, if not the host in `temporal.address`."),
})
  .superRefine(checkBothOrNeither)
  .refine(
    ({ enabled, caFile, certFile, serverName }) =>
      enabled !== false || !(caFile ?? certFile ?? serverName),
    {
      path: ['enabled'],
      message: 'The other keys here need TLS. Remove them, or this one.',
    },
  );

/** Undefined if the port speaks plain HTTP. */
export function filesOf(tls: TlsSettings, port: PortName): PortFiles | undefined {
  const hasOwn = tls[port].certFile !== undefined;
  const { certFile, keyFile } = hasOwn ? tls[port] : tls;
  if (certFile === undefined || keyFile === undefined) return undefined;
  const clientCaFile = port === 'opamp' ? tls.opamp.clientCaFile : undefined;
  return { section: hasOwn ? `tls.${port}` : 'tls', certFile, keyFile, clientCaFile };
}

export function schemeOf(tls: TlsSettings, port: PortName): string {
  const plain = port === 'api' ? 'http' : 'ws';
  return filesOf(tls, port) ? `${plain}s` : plain;
}
