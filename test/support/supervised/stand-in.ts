/**
 * A shell script in place of an agent. It appends what it does to `$EVENTS`, and obeys these words
 * in its config: `invalid` and `hang` when it validates, `crash`, `mute`, `fleeting` and `stubborn`
 * when it runs, and `unreloadable` and `deaf` on SIGHUP. A version can be made to `refuse` every
 * config, or to `crash`.
 */
export function standIn(version, flaw = '') {
  return `#!/bin/sh
files() { for word; do if [ -f "$word" ]; then cat "$word"; printf ' '; fi; done; }
note() { echo "$*" >> "$EVENTS"; }
config=$(files "$@")
case $1 in
  --version) echo 'stand-in version v${version}'; exit ;;
  components) printf 'receivers:\\n  - name: otlp\\n    module: otlp v${version}\\n'; exit ;;
  list) exit 1 ;;
  validate)
    case "$config ${flaw}" in
      *invalid* | *refuse*) echo "$(date -u +%FT%TZ) Error: $3 has invalid keys" >&2; exit 1 ;;
      *hang*) echo $$ > "$EVENTS.validator"; sleep 100 ;;
      *include*) cat included.txt || exit 1 ;;
    esac
    exit 0 ;;
esac

reload() {
  case $(files "$@") in
    *unreloadable*) echo 'ERROR Reload was not successful.' >&2 ;;
    *mute*) ;;
    *) config=$(files "$@"); note "reload ${version} $config"; echo 'Vector has reloaded.' >&2 ;;
  esac
}
trap 'note stop; exit 0' TERM
trap 'reload "$@"' HUP
trap 'note USR1' USR1
trap 'note USR2' USR2
case $config in *stubborn*) trap '' TERM ;; esac
case $config in *deaf*) trap - HUP ;; esac
echo $$ >> "$EVENTS.pids"
{ env; echo "$@"; } > "$EVENTS.launch"
note "start ${version} $config"
case "$config ${flaw}" in *crash*) note stop; echo "cannot listen (pid $$)" >&2; exit 3 ;; esac
case $config in *mute*) ;; *) echo 'info Everything is ready.' >&2 ;; esac
case $config in *fleeting*) sleep 0.2; note stop; echo 'fatal error' >&2; exit 5 ;; esac

ticks=0
while [ $((ticks += 1)) -lt 3000 ]; do
  if [ -f "$EVENTS.fatal" ]; then note stop; echo 'out of memory' >&2; exit 4; fi
  echo tick && printf . >> "$EVENTS.ticks"
  sleep 0.1 & wait
done
`;
}
