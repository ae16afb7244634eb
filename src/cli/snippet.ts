import { print } from './output.js';

/** Unindented, between lines that are YAML comments, so that pasting one along does no harm. */
export function printSnippet(snippet: string): void {
  print('To connect a collector, save this as supervisor.yaml and set agent.executable:\n');
  print('# ----- begin supervisor.yaml -----');
  print(snippet.trimEnd());
  print('# ----- end supervisor.yaml -----');
  print('\nThen run: opampsupervisor --config supervisor.yaml');
}
