import { createProgram } from '../../dist/cli/main.js';
import { code, codeBlock, literal, table } from './markdown.js';

const INTRODUCTION = `In a checkout, run \`npx tidegate\` wherever this page says \`tidegate\`.

## Finding the server

The commands that use the API take the first of these. \`tidegate whoami\` says which.

1. \`TIDEGATE_URL\`, which needs \`TIDEGATE_TOKEN\`: a saved token never goes to another URL.
2. The login that \`tidegate login\` saved in \`$XDG_CONFIG_HOME/tidegate/login.json\` (by default under
   \`~/.config\`).
3. A running \`tidegate dev\`, as its admin. If \`TIDEGATE_DATA_DIR\` is set, only the one in that
   directory. Otherwise the one in \`.tidegate\` or \`.tidegate-demo\` of the current folder or a parent,
   and then the one that you started last.

\`TIDEGATE_TOKEN\` alone replaces the token of 2 or 3.

## Output

Results go to standard output, and progress and errors to standard error. \`--json\` prints the API's
own answer; a list then holds all its pages, up to \`--limit\`. Control characters in what agents and
users wrote are shown escaped. \`TIDEGATE_DEBUG=1\` adds a stack trace to an error.

| Exit code | Meaning |
| --- | --- |
| 0 | Done |
| 1 | The server refused or could not be reached, or a wait ended badly |
| 2 | The command line is wrong |

## Waiting

A wait lasts through a restart of the server. \`--timeout\` and Ctrl-C end only the wait, never the
change.

| Waiting for | Exits 0 | Exits 1 |
| --- | --- | --- |
| A rollout | It completed, and agents confirmed it. Failures that its policy allows are warnings | It paused, rolled back or was superseded. A wave that needs approval does not end the wait |
| \`rollouts rollback\` | It rolled back | The rollback failed or was superseded |
| \`deploy\`, \`fleets revert\` | Each member that is online and can confirm the version has | One failed or turned unhealthy, none can confirm, or another version took over |`;

export function cliReference() {
  const commands = createProgram().commands.flatMap((command) => sectionsOf(command, ['tidegate']));
  return ['# Command line', INTRODUCTION, ...commands];
}

function sectionsOf(command, parents) {
  const names = [...parents, command.name()];
  const [summary, ...details] = command.description().split('\n');
  const blocks = [`${parents.length === 1 ? '##' : '###'} ${names.join(' ')}`, literal(summary)];
  if (command.commands.length > 0) {
    return [...blocks, ...command.commands.flatMap((each) => sectionsOf(each, names))];
  }

  const spellings = [command.name(), ...command.aliases()];
  const usage = spellings.map((name) => [...parents, name, command.usage()].join(' '));
  blocks.push(codeBlock(usage.join('\n')));
  const rows = inputsOf(command);
  if (rows.length > 0) blocks.push(table(['Argument or option', 'Meaning'], rows));
  if (details.length > 0) blocks.push(codeBlock(details.join('\n').trim()));
  return blocks;
}

function inputsOf(command) {
  const help = command.createHelp();
  const described = command.registeredArguments.filter(({ description }) => description);
  return [
    ...described.map((argument) => [argument.name(), argument.description]),
    ...command.options.map((option) => [option.flags, help.optionDescription(option)]),
  ].map(([term, meaning]) => [code(term), literal(meaning)]);
}
