/** A valid collector config. `label` tells it from others, and is what `offersOf` looks for. */
export function aConfig(label, directive = '') {
  return `${directive && `# simulate: ${directive}\n`}receivers:
  otlp:
    protocols:
      http:
processors:
  attributes:
    actions:
      - { key: config, value: ${label}, action: upsert }
exporters:
  debug:
service:
  pipelines:
    logs:
      receivers: [otlp]
      processors: [attributes]
      exporters: [debug]
`;
}

/** The labels of the configs that an agent was offered, in order; `local` for an empty body. */
export function offersOf(agent) {
  return agent.offers.map(({ text }) => labelOf(text));
}

export function labelOf(text) {
  return text === '' ? 'local' : /key: config, value: ([\w-]+)/.exec(text)?.[1];
}

/** Like `aConfig`, but it needs `exporter/kafka` of a build too. */
export function aKafkaConfig(label) {
  return aConfig(label).replace('  debug:\n', '  debug:\n  kafka:\n');
}
