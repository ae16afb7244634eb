import { checkConfig, defaultConfigLimits } from '../src/domain/config/check.js';

interface Case {
  title: string;
  agentType: string;
  /** A file of about this many bytes. */
  write: (bytes: number) => string;
}

const RUNS = 3;
const LARGE = defaultConfigLimits.maxBytes - 16 * 1024;
const SMALL = Math.round(LARGE / 10);

function fill(bytes: number, part: (index: number) => string): string {
  let text = '';
  for (let index = 0; text.length < bytes; index++) text += part(index);
  return text;
}

const times = (count: number, part: (index: number) => string): string =>
  Array.from({ length: count }, (_, index) => part(index)).join('');

const PIPELINE = `exporters:
  debug:
service:
  pipelines:
    logs:
      receivers: [filelog/0]
      exporters: [debug]
`;

const collector = (bytes: number): string =>
  `${PIPELINE}receivers:\n` +
  fill(
    bytes,
    (n) => `  filelog/${n}: # one app\n    include: [/log/${n}.log]\n    start_at: end\n`,
  );
const denseList = (bytes: number): string =>
  `${collector(1)}    exclude: [${'a,'.repeat(bytes / 2)}]\n`;
const vectorYaml = (bytes: number): string =>
  'sources:\n  t0: {type: stdin}\ntransforms:\n' +
  fill(bytes, (n) => `  t${n + 1}:\n    type: remap\n    inputs: [t${n}]\n    source: .a = 1\n`);
const vectorToml = (bytes: number, input = 'step'): string =>
  fill(bytes, (n) => `[transforms.step${n + 1}]\ntype = "remap"\ninputs = ["${input}${n}"]\n`);
const telegraf = (bytes: number): string =>
  fill(bytes, (n) => `[[inputs.ping]] # one host\n  urls = ["host${n}"]\n  count = \${COUNT}\n`);
const classic = (bytes: number): string =>
  fill(bytes, (n) => `[INPUT]\n    Name tail\n    Path /log/${n}.log\n`);

const BOMB = `a0: &a0 x\n${times(40, (n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]\n`)}`;
const BRACKETS = '['.repeat(200) + ']'.repeat(200);
const INDENTS = times(110, (n) => `${' '.repeat(n)}a:\n`);

const casesOf = (agentType: string, writers: Record<string, Case['write']>): Case[] =>
  Object.entries(writers).map(([title, write]) => ({ title, agentType, write }));

const CASES = [
  ...casesOf('otelcol', {
    'YAML, many receivers': collector,
    'YAML, many keys in one map': (bytes) => collector(1) + fill(bytes, (n) => `    k${n}: 1\n`),
    'YAML, one list of single letters': denseList,
    'YAML, many `::` keys': (bytes) => PIPELINE + fill(bytes, (n) => `receivers::filelog/${n}:\n`),
    'YAML, one key `a::a::a…`': (bytes) => `? service${'::a'.repeat(bytes / 3)}\n: 1\n`,
    'YAML, many misspelt ids': (bytes) =>
      collector(bytes).replace(
        'filelog/0',
        times(200, (n) => `fielog/${n},`),
      ),
    'YAML, syntax error at the end': (bytes) => `${collector(bytes)}a: [\n`,
    'YAML, alias bomb at the end': (bytes) => collector(bytes) + BOMB,
    'YAML, alias bomb after single letters': (bytes) => denseList(bytes) + BOMB,
    'YAML, deep brackets at the end': (bytes) => `${collector(bytes)}a: ${BRACKETS}`,
    'YAML, deep indents at the end': (bytes) => collector(bytes) + INDENTS,
    'YAML, only brackets': (bytes) => '['.repeat(bytes),
    'YAML, twenty times as large': (bytes) => '# filler\n'.repeat((20 * bytes) / 9),
  }),
  ...casesOf('vector', {
    'YAML, many transforms': vectorYaml,
    'TOML, many transforms': vectorToml,
    'TOML, many misspelt ids': (bytes) => vectorToml(bytes, 'stpe'),
  }),
  ...casesOf('telegraf', {
    'TOML, many inputs': telegraf,
    'TOML, many keys in one table': (bytes) => `[agent]\n${fill(bytes, (n) => `k${n}=1\n`)}`,
    'TOML, many long dotted keys': (bytes) => fill(bytes, (n) => `k${n}${'.a'.repeat(90)}=1\n`),
    'TOML, deep brackets at the end': (bytes) => `${telegraf(bytes)}a = ${BRACKETS}`,
    'TOML, deep dotted key at the end': (bytes) => `${telegraf(bytes)}a${'.a'.repeat(200)} = 1`,
    'TOML, deep key after long dotted keys': (bytes) =>
      `${fill(bytes, (n) => `k${n}${'.a'.repeat(90)}=1\n`)}a${'.a'.repeat(200)} = 1`,
    'TOML, one key `a.a.a…`': (bytes) => `a${'.a'.repeat(bytes / 2)} = 1`,
  }),
  ...casesOf('fluent-bit', {
    'Classic, many inputs': classic,
    'Classic, many misspelt sections': (bytes) => classic(bytes).replaceAll('INPUT', 'INPTU'),
    'Classic, only blank lines': (bytes) => `${'\n'.repeat(bytes)}[INPUT]`,
  }),
];

function measure(body: string, agentType: string): { millis: number; outcome: string } {
  const runs = Array.from({ length: RUNS }, () => {
    const before = process.cpuUsage();
    const { errors } = checkConfig({ body, agentType });
    const { user, system } = process.cpuUsage(before);
    return { millis: (user + system) / 1000, outcome: errors[0]?.code ?? 'accepted' };
  });
  return runs.sort((a, b) => a.millis - b.millis)[Math.floor(RUNS / 2)]!;
}

const [filter = ''] = process.argv.slice(2);
console.log('| File | Type | Outcome | 0.2 MiB | 2 MiB | Ratio |\n| - | - | - | -: | -: | -: |');
for (const { title, agentType, write } of CASES.filter((each) => each.title.includes(filter))) {
  const smallFile = write(SMALL);
  // Once unmeasured, so that compiling the readers is not charged to the small file.
  checkConfig({ body: smallFile, agentType });
  const small = measure(smallFile, agentType);
  const large = measure(write(LARGE), agentType);
  const figures = [small, large].map(({ millis }) => `${millis.toFixed(0)} ms`);
  const ratio = small.millis < 5 ? '' : (large.millis / small.millis).toFixed(0);
  console.log(`| ${[title, agentType, large.outcome, ...figures, ratio].join(' | ')} |`);
}
