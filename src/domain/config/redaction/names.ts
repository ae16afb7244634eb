/** Most names have none of these, and need no closer look. */
const HINT = /pass|pw|secret|token|key|cred|auth|cookie|conn|dsn|jwt|bearer|team|community|hook/i;

const KEY_QUALIFIERS =
  'access|account|admin|api|app|application|auth|client|encryption|hmac|ingest|ingestion|' +
  'insert|instrumentation|integration|licen[cs]e|master|private|receive|sas|secret|send|' +
  'service|shared|signing|ssh|ssl|subscription|tls|write';

const SECRET_NOUNS =
  'password|passwd|passphrase|passcode|secret|token|credential|authorization|cookie|jwt|bearer|' +
  'dsn|connectionstring|connstr|honeycombteam|community|webhookurl|secretid';

/** Only the ending counts: `token_url` and `key_file` say where a secret is, not what it is. */
const SECRET_ENDING = new RegExp(
  `(?:${SECRET_NOUNS}|(?:${KEY_QUALIFIERS})key|key(?=pem|data))s?` +
    '(?:value|pem|data|json|string|base64|hash|header)?$',
);

/** Too short to be told from the end of another word, such as `bypass`. */
const SECRET_LAST_WORD = /(?:^|[^a-z])(?:pass|pwd?|auth)$/i;

/** Settings about secrets: where to find one, or whether to use one. */
const ABOUT_A_SECRET = /^(?:use|include|from|max|min|num|existing)[_A-Z-]/;

/** Values that a secret's name can hold and that give nothing away. */
const SWITCH = /^(?:true|false|null|none|~|on|off|yes|no|)$/i;
const AUTH_METHOD = /^(?:basic|bearer|digest|oauth2?|tls|plain|kerberos|sasl|serviceaccount)$/i;
const KEY_FILE = /^(?:\.{0,2}\/|[A-Z]:\\)[\w./\\-]{1,200}\.(?:pem|key|crt|json|p8|p12)$/;

const LONGEST_NAME = 256;

export function isSecretName(name: string): boolean {
  if (!HINT.test(name) || ABOUT_A_SECRET.test(name)) return false;
  const ending = name.slice(-LONGEST_NAME);
  const squashed = ending.toLowerCase().replace(/[^a-z0-9]/g, '');
  return SECRET_ENDING.test(squashed) || SECRET_LAST_WORD.test(ending);
}

/** Vendors name their headers freely, and a header has no file or URL variant to spare. */
export function isSecretHeader(name: string): boolean {
  return /key$|token|secret|signature|auth(?!or(?:ity)?$)/i.test(name) || isSecretName(name);
}

export function isHarmlessValue(name: string, value: string): boolean {
  if (SWITCH.test(value) || KEY_FILE.test(value)) return true;
  return /auth$/i.test(name) && AUTH_METHOD.test(value);
}
