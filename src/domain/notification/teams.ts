import type { Severity } from './events.js';
import { inert } from './inert.js';
import type { Message } from './model.js';

/** Teams takes 28 KB. These keep a card below that even at four bytes, an escape in UTF-16, each. */
const LIMITS = { title: 150, summary: 1500, field: 400, fields: 10 };

const COLORS: Record<Severity, string> = {
  info: 'Default',
  warning: 'Warning',
  critical: 'Attention',
};

/** A TextBlock or a FactSet would read its text as Markdown. A TextRun does not. */
function paragraph(...runs: object[]): object {
  return { type: 'RichTextBlock', inlines: runs.map((run) => ({ type: 'TextRun', ...run })) };
}

/** What the trigger "When a Teams webhook request is received" of Workflows expects. */
export function teamsPayload({ event, severity, title, summary, link, fields }: Message): object {
  const heading = inert(title, LIMITS.title);
  const facts = fields.slice(0, LIMITS.fields).map(([name, value]) => ({
    ...paragraph({ text: `${name}: `, weight: 'Bolder' }, { text: inert(value, LIMITS.field) }),
    spacing: 'Small',
  }));
  const content = {
    $schema: 'http://adaptivecards.io/schemas/adaptive-card.json',
    type: 'AdaptiveCard',
    version: '1.4',
    body: [
      paragraph({ text: heading, size: 'Medium', weight: 'Bolder', color: COLORS[severity] }),
      paragraph({ text: inert(summary, LIMITS.summary) }),
      ...facts,
      paragraph({ text: `${severity} · ${event}`, size: 'Small', isSubtle: true }),
    ],
    actions: [{ type: 'Action.OpenUrl', title: 'Open in Tidegate', url: link }],
  };
  const contentType = 'application/vnd.microsoft.card.adaptive';
  return { type: 'message', attachments: [{ contentType, contentUrl: null, content }] };
}
