import type { NewEnrollmentTokenView } from '../api/views/access.js';
import { print } from './output.js';

/** Unindented, between lines that are YAML comments, so that pasting one along does no harm. */
export function printSnippet({
  snippet,
  command,
}: Pick<NewEnrollmentTokenView, 'snippet' | 'command'>): void {
  print('To connect a collector, save this as supervisor.yaml and set agent.executable:\n');
  print('# ----- begin supervisor.yaml -----');
  print(snippet.trimEnd());
  print('# ----- end supervisor.yaml -----');
  print('\nThen run: opampsupervisor --config supervisor.yaml');
  print(
    '\nOr put its token in the file "token", and let Tidegate run and upgrade the collector:\n',
  );
  print(command);
}
