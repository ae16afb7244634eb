const BRACKETED = /\$\{[\w.]{1,256}(?:[:?+-][^}\r\n]{0,256})?\}|SECRET\[[\w./-]{1,256}\]/g;

/** Whether the agent's host fills in part of this text. */
export function hasVariable(text: string): boolean {
  return /\$[\w{]/.test(text);
}

/**
 * Vector and Telegraf fill in variables before they parse, so `${PORT}` may stand where the format
 * allows no brace. This writes each as one word of the same length: `$_PORT_`.
 */
export function flattenVariables(body: string): string {
  return body.replace(BRACKETED, (variable) => `$${variable.slice(1).replace(/\W/g, '_')}`);
}
