import { inert } from './inert.js';
import type { Message } from './model.js';

/** Block Kit refuses a whole message for one text that is longer. */
const LIMITS = { header: 150, section: 3000, field: 2000, fields: 10 };

function plain(text: string): object {
  return { type: 'plain_text', text, emoji: false };
}

export function slackPayload({ event, severity, title, summary, link, fields }: Message): object {
  const facts = fields
    .slice(0, LIMITS.fields)
    .map(([name, value]) => plain(inert(`${name}: ${value}`, LIMITS.field)));
  return {
    // For previews, which show no blocks.
    text: inert(title, LIMITS.header).replaceAll('&', '&amp;'),
    mrkdwn: false,
    unfurl_links: false,
    unfurl_media: false,
    blocks: [
      { type: 'header', text: plain(inert(title, LIMITS.header)) },
      { type: 'section', text: plain(inert(summary, LIMITS.section)) },
      ...(facts.length > 0 ? [{ type: 'section', fields: facts }] : []),
      // Not a button: Slack would report each click to an app, and show a warning without one.
      {
        type: 'section',
        text: { type: 'mrkdwn', text: `<${link}|Open in Tidegate>`, verbatim: true },
      },
      { type: 'context', elements: [plain(`${severity} · ${event}`)] },
    ],
  };
}
