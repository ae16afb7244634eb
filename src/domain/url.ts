import { z } from 'zod';

/** Why `text` cannot be requested. The answer never quotes it, since a URL can be a secret. */
export function urlProblem(text: string): string | undefined {
  if (/\s/.test(text) || !URL.canParse(text)) return 'Give one whole URL, starting with https://.';
  const { protocol, username, password } = new URL(text);
  if (protocol !== 'https:' && protocol !== 'http:') return 'The URL must start with https://.';
  return username || password ? 'Take the user name and password out of the URL.' : undefined;
}

export const httpUrlSchema = z.string().superRefine((text, context) => {
  const message = urlProblem(text);
  if (message) context.addIssue({ code: 'custom', message });
});

/** A URL to which paths are appended. */
export const baseUrlSchema = httpUrlSchema
  .refine((text) => !/[?#]/.test(text), 'Leave out the query and the fragment.')
  .overwrite((text) => text.replace(/\/$/, ''));
