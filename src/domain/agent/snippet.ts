const CLIENT_CERTIFICATE = `
  tls:
    cert_file: agent.crt # this host's client certificate
    key_file: agent.key
    # ca_file: ca.crt # if the server's certificate is from a private CA`;

/** A config for the upstream OpAMP supervisor that turns on all that Tidegate uses. */
export function connectSnippet(
  opampUrl: string,
  token: string,
  { needsCertificate = false } = {},
): string {
  return `server:
  endpoint: ${opampUrl}
  headers:
    Authorization: Bearer ${token}${needsCertificate ? CLIENT_CERTIFICATE : ''}
capabilities:
  accepts_remote_config: true
  # reports_remote_config: true # only for supervisors older than v0.161
  reports_effective_config: true
  reports_health: true
  reports_available_components: true
  accepts_restart_command: true
agent:
  executable: /usr/bin/otelcol-contrib # your collector
  # config_files: [/etc/otelcol-contrib/config.yaml] # its local config, if it has one
storage:
  directory: ./supervisor-storage
`;
}

/** Runs a collector under Tidegate's own supervisor, with the token in the file `token`. */
export function superviseCommand(opampUrl: string, { needsCertificate = false } = {}): string {
  // A shell would expand the brackets of an IPv6 address.
  const server = /^[\w:/.-]+$/.test(opampUrl) ? opampUrl : `'${opampUrl.replaceAll("'", '%27')}'`;
  return [
    `tidegate supervise --type otelcol --server ${server} --token-file token`,
    ...(needsCertificate ? ['--cert-file agent.crt --key-file agent.key'] : []),
    '--binary /usr/bin/otelcol-contrib',
    '--config-path tidegate-config/collector.yaml --state-dir tidegate-state',
  ].join(' \\\n  ');
}
