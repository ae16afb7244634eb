/** A config for the upstream OpAMP supervisor that turns on all that Tidegate uses. */
export function connectSnippet(opampUrl: string, token: string): string {
  return `server:
  endpoint: ${opampUrl}
  headers:
    Authorization: Bearer ${token}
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
export function superviseCommand(opampUrl: string): string {
  // A shell would expand the brackets of an IPv6 address.
  const server = /^[\w:/.-]+$/.test(opampUrl) ? opampUrl : `'${opampUrl.replaceAll("'", '%27')}'`;
  return [
    `tidegate supervise --type otelcol --server ${server} --token-file token`,
    '--binary /usr/bin/otelcol-contrib',
    '--config-path tidegate-config/collector.yaml --state-dir tidegate-state',
  ].join(' \\\n  ');
}
