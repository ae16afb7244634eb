import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { MASK, findMask, redactConfig, redactText } from '../../../src/domain/config/redact.js';

const redact = (body, agentType = 'otelcol') => redactConfig(body, { agentType });

/** Cases mark each secret as «secret», or as ‹secret› where the mask has to be quoted. */
const before = (marked) => marked.replace(/[«»‹›]/g, '');
const after = (marked) => marked.replace(/«[^»]*»/g, MASK).replace(/‹[^›]*›/g, `"${MASK}"`);

const FAKE = 'FAKE0fake0FAKE0fake0';
const pem = (lead) =>
  ['-----BEGIN RSA PRIVATE KEY-----', '«FAKE', 'FAKE==»', '-----END RSA PRIVATE KEY-----']
    .map((line) => `${lead}${line}\n`)
    .join('');

const SHAPES = [
  'https://user:«fake»@db.example/x',
  'redis://:«fa@ke»@cache.example:6379',
  'amqp://user:«fa/ke»@queue.example',
  `https://«${FAKE}»@errors.example/1`,
  'https://in.example/v1?db=a&api_key=«fake»&sig=«fake»',
  'user:«fake»@tcp(db.example:3306)/app',
  'host=db user=app password=«fake» sslmode=require',
  'Endpoint=sb://bus.example/;SharedAccessKey=«fa+ke=»;EntityPath=a',
  'Bearer «fake-123»',
  'Basic «ZmFrZTpmYWtl»',
  `eyJ«${FAKE}.fake.fake»`,
  `tga_«${FAKE}»`,
  `tge_«${FAKE}»`,
  `ghp_«${FAKE}»`,
  'AKIA«FAKEFAKEFAKEFAKE»',
  'https://hooks.slack.com/services/«T0/B0/fake»',
  '${env:DB_PASSWORD:-«fake»}',
];

describe('YAML', () => {
  test.each([
    'password: ‹fake›  # stays\nuser: app\n',
    'password: ‹12345›',
    "clientSecret: '«fa''ke»'",
    'sasl.password: "«fa\\"ke»"',
    'a::b::api_key: ‹fake›',
    'headers: {Authorization: ‹Bearer fake›, X-Acme-Key: ‹fake›, X-Scope-OrgID: shop}',
    'headers:\n  x-honeycomb-team: ‹fake›\n  DD-API-KEY: ‹fake›\n',
    'headers: [{name: X-Acme-Key, value: ‹fake›}, {name: X-Scope-OrgID, value: shop}]',
    'headers:\n  - value: ‹fake›\n    name: x-honeycomb-team\n',
    'otlphttp/tidegate_tap: {endpoint: a, headers: {X-Org: ‹fake›}}',
    'otlphttp/tidegate_tap: {endpoint: a, headers: [{name: X-Org, value: ‹fake›}]}',
    'otlp_http/tidegate_tap:\n  headers:\n    - name: X-Org\n      value: ‹fake›\n',
    'api:\n  key: ‹fake›\n  site: example\n',
    'tls: {key_pem: ‹fake›, key_file: /a.key}',
    'connection_string: ‹a=b;c=d›',
    'tokens: [‹fake›, ‹fake2›]',
    'api_keys: {shop: ‹fake›}',
    'htpasswd:\n  inline: ‹|\n    user:fake›\n  file: /a\n',
    'password: ‹fake\n  and more›\nnext: 1\n',
    'password: ‹!!binary ZmFrZQ==›',
    '- {name: Authorization, value: ‹fake›}\n- {name: Accept, value: json}',
    'processors: {resource: {attributes: [{key: hec.token, value: ‹fake›, action: upsert}]}}',
    'shared: &it ‹fake›\npassword: *it\n',
    'a: &base {value: ‹fake›}\nb: {<<: *base, key: x-api-key}\n',
    'token: ${env:TOKEN:-«fake»}',
    'token: "«fake»${env:SUFFIX}"',
    'token: ‹$${fake}›',
    'token: ‹${yaml:fake}›',
    '\uFEFFa: 1\r\npassword: ‹fake›\r\nb: 2\r\n',
    '{\n\t"auth": {"password": ‹123›, "url": "a://u:«fake»@h"}\n}',
    'script: |\n  password: «two words»\n  curl https://u:«fake»@h\nnext: 1\n',
    `bundle: |\n${pem('  ')}`,
    'bundle: "-----BEGIN PRIVATE KEY-----\\n«FAKE»\\n-----END PRIVATE KEY-----"',
    ...SHAPES.map((shape) => `setting: ${shape}\n`),
  ])('masks %j', (marked) => {
    const body = after(marked);
    expect(redact(before(marked))).toEqual({ body, masked: true });
    expect(redact(body)).toEqual({ body, masked: false });
    expect(() => parse(body)).not.toThrow();
    expect(findMask(body)).toHaveLength(body.split(MASK).length - 1);
  });

  test.each(['# password: «fake»\na: 1 # was https://u:«fake»@h\n', `a: 1\n${pem('# ')}b: 2\n`])(
    'masks comments, which does not block a save: %j',
    (marked) => {
      expect(redact(before(marked))).toEqual({ body: after(marked), masked: true });
      expect(findMask(after(marked))).toEqual([]);
    },
  );

  test('a plain value in brackets gains the quotes that the mask needs', () => {
    expect(redact('urls: [a://u:fake@h, b]').body).toBe(`urls: ["a://u:${MASK}@h", b]`);
  });

  test.each([
    '',
    'password: ${env:PASSWORD}\ntoken: "${file:${env:DIR}/token}"\nsecret: ${SECRET:-${env:B}}',
    'Authorization: Bearer ${env:TOKEN}',
    'Authorization: "Api-Token ${TOKEN}"',
    'endpoint: postgres://${env:USER}:${env:PASSWORD}@db/app?token=${env:T}',
    'actions: [{key: http.method, value: GET, action: insert}]',
    'key_file: /a\ntoken_url: https://id.example/token\npassword_file: /b\nprivate_key: /c.pem',
    'auth: {authenticator: bearertokenauth}\nauth_type: serviceAccount',
    'extensions:\n  bearertokenauth:\n  basicauth/secret: {realm: a}\n',
    'exporters: {otlp/secrets: {endpoint: a}}',
    'password: ""\ntoken: null\nsend_token: true\nmax_tokens: 5\nbypass: a',
    'headers: [{key: X-Token, from_context: token}]',
    'image: repo/app:1@sha256:abc\nurl: https://a.example:8443/@team\nmail: mailto:a@b.example',
    'protocols: {http: }\nreplacement: "$$1"\nregex: password=\\S+',
    '# Uses a bearer token or Basic Authentication.\n# token: The token to send.\n',
  ])('leaves %j', (body) => {
    expect(redact(body)).toEqual({ body, masked: false });
  });

  test.each(['a: [', 'a: 1\n---\npassword: fake', 'a: \0', '['.repeat(500)])(
    'gives nothing for the unreadable %j',
    (body) => expect(redact(body)).toBeUndefined(),
  );

  test('whatever is masked is gone, leaves valid YAML, and is found again', () => {
    const secret = fc.oneof(
      fc.constantFrom(...SHAPES).map((shape) => ({ setting: before(shape) })),
      fc.string().map((noise) => ({ password: `fake${noise}` })),
      fc.constant({ key: 'Authorization', value: 'fake' }),
    );
    const wrap = fc.constantFrom(
      (inner) => inner,
      (inner) => ({ list: [inner, inner] }),
      (inner) => ({ processors: { 'attributes/a': { actions: [inner] } } }),
      (inner) => ({ ...inner, setting: inner.setting && `set(a, "${inner.setting}")` }),
      (inner) => ({ ...inner, setting: inner.setting && `first\n${inner.setting}\nlast\n` }),
    );
    const style = fc.record({
      collectionStyle: fc.constantFrom('block', 'flow'),
      defaultStringType: fc.constantFrom('PLAIN', 'QUOTE_SINGLE', 'QUOTE_DOUBLE', 'BLOCK_LITERAL'),
      defaultKeyType: fc.constant('PLAIN'),
      lineWidth: fc.constantFrom(0, 30),
    });
    const property = fc.property(secret, wrap, style, (inner, around, options) => {
      const { body } = redact(stringify(around(inner), options));
      expect(JSON.stringify(parse(body))).not.toMatch(/fa.?ke/i);
      expect(findMask(body)).not.toEqual([]);
    });
    fc.assert(property, { seed: 4320, numRuns: 2000 });
  });
});

describe('other formats', () => {
  test.each([
    '[[outputs.http]]\n  url = "https://u:«fake»@h"\n  password = "«fa#ke»" # note\n  user = "a"\n',
    "[a]\ntoken = '''«\nfake\n»'''\ntokens = [\"«fake\", \"fake2»\"]\n",
    '[a]\nheaders = {"Authorization" = "«fake»"}\ntoken = "${TOKEN}"\nsecret = "@{store:a}"\n',
    'password = "«fa: ke»"\n',
    '[OUTPUT]\r\n    Name es\r\n    HTTP_Passwd «fa ke»\r\n    Header X-Api-Key «fake»\r\n',
    '[OUTPUT]\n  Header Authorization Bearer «fake»\n  Header Accept text/plain\n  Pass «:fake»\n',
    '[outputs.http.headers]\nX-Vendor-Key = "«fake»"\nX-Other-Key = "${KEY}"\nAccept = "a"\n',
    '[sinks.a]\nauth = { user = "a", password = "«fake»" }\n[sinks.a.api]\nkey = "«fake»"\n',
    '@SET password=«fake»\n[INPUT]\n    Name tail\n    Key log\n',
    'pipeline:\n  outputs:\n    - header: X-Tenant a\n      header: ‹X-Honeycomb-Team fake›\n',
    'sinks:\n  a: {headers: {DD-Key: ‹fake›}}\nsinks:\n  b: {api: {key: ‹fake›}}\n',
    'sinks:\n  a:\n    inputs: [${IN}]\n    headers:\n      DD-Key: «fake»\n      B-Key: "«fake»"\n',
    'sinks:\n  a:\n    inputs: [${IN}]\n    token: ${TOKEN:-«fake»}\n    secret: ${SECRET}\n',
    'sinks:\n  out:\n    token: ‹fake›\n',
  ])('masks %j', (marked) => {
    expect(redact(before(marked), 'telegraf')).toEqual({ body: after(marked), masked: true });
    expect(findMask(after(marked))).toHaveLength(after(marked).split(MASK).length - 1);
  });

  test.each([
    ['telegraf', '[[outputs.http]]\n  bad line\n  [outputs.http.headers]\n  DD-Key = "fake"\n'],
    ['telegraf', 'bad line\n[outputs.http.headers]\nDD-Key = "fake"\n'],
    ['vector', '[sinks.a.api]\nkey = "fake"\nkey = "fake"\n'],
    ['vector', 'sinks: [\nheaders:\n  DD-Key: fake\n'],
    ['fluent-bit', 'pipeline:\n\toutputs:\n    - header: X-Honeycomb-Team fake\n'],
  ])('gives nothing for %s text whose structure is broken: %j', (agentType, body) => {
    expect(redact(body, agentType)).toBeUndefined();
  });

  test.each(['', '# Later.\n'])('leaves the empty %j', (body) => {
    expect(redact(body, 'telegraf')).toEqual({ body, masked: false });
  });
});

describe('error messages', () => {
  test.each([
    ...SHAPES.map((shape) => `cannot use ${shape} here`),
    'login failed, password: «fake»',
    'sent {"token":"«fake»"} and "{\\"secret\\":\\"«fake»\\"}"',
    'headers Authorization=Bearer «fake»,tenant=a',
    'cannot fetch token: connection refused',
    'cannot read password: no such file',
    'invalid token: expired',
  ])('%s', (marked) => {
    expect(redactText(before(marked))).toBe(after(marked));
  });

  test.each(['a', ' ', '://', 'a:', '${', 'eyJ-', 'token ', 'tga_.', 'key="', '\n'])(
    'a megabyte of %j is answered',
    (unit) => {
      const text = `${unit.repeat(1_000_000 / unit.length)} @ password=`;
      expect(redactText(`${text}fake`).endsWith(`password=${MASK}`)).toBe(true);
    },
  );
});

describe('saving a config that holds the mask', () => {
  test('each mask is refused at its place, quoted or not', () => {
    const body = `a: '${MASK}'\npassword: ${MASK}\nurl: a://u:${MASK}@h\n`;
    expect(findMask(body)).toMatchObject([
      { code: 'masked_secret', line: 1, column: 5 },
      { code: 'masked_secret', line: 2, column: 11 },
      { code: 'masked_secret', line: 3, column: 12 },
    ]);
  });

  test("a config's own replacement text is neither changed nor refused", () => {
    const body = `
processors:
  transform:
    log_statements:
      - set(attributes["password"], "${MASK}") where attributes["password"] != nil
      - replace_pattern(body, "password=\\\\S+", "password=${MASK}")
      - replace_pattern(body, "Bearer .+", "Bearer ${MASK}")
  attributes/scrub:
    actions:
      - {key: user.email, value: "${MASK}", action: upsert}
      - {key: db.password, value: "${MASK}", action: update}
  redaction:
    allowed_values: ["${MASK}"]
`;
    expect(findMask(body)).toEqual([]);
    expect(redact(body)).toEqual({ body, masked: false });
  });

  test('a masked secret in those same places is refused', () => {
    const { body } = redact(`
processors:
  transform: {log_statements: ['replace_pattern(body, "x", "ghp_${FAKE}")']}
  redaction: {hmac_key: fake}
`);
    expect(findMask(body).map(({ line }) => line)).toEqual([3, 4]);
  });
});

test("a header that Fluent Bit's YAML writes as one text is masked by its name", () => {
  const withHeaders = (secret) =>
    `pipeline:\n  outputs:\n    - name: http\n      header:\n        - ${secret}\n` +
    '        - Accept text/plain\n        - X-Api-Key ${KEY}\n';

  const { body } = redactConfig(withHeaders('Authorization Bearer letters'), {
    agentType: 'fluent-bit',
  });

  expect(body).toBe(withHeaders(`"${MASK}"`));
  expect(findMask(body)).toMatchObject([{ line: 5 }]);
});
