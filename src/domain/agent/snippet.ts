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
