import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { inert } from '../../../src/domain/notification/inert.js';
import { slackPayload } from '../../../src/domain/notification/slack.js';
import { teamsPayload } from '../../../src/domain/notification/teams.js';
import { webhookHeaders, webhookPayload } from '../../../src/domain/notification/webhook.js';
import { textsOf } from '../../support/chat.js';
import { aMessage, SECRET } from './support.js';

const { link, title, summary } = aMessage();
const SLACK_LINK = `<${link}|Open in Tidegate>`;

function filledWith(text, fieldCount = 1) {
  const fields = Array(fieldCount).fill(['error', text]);
  return aMessage({ title: text, summary: text, fields });
}

describe('shapes', () => {
  test('Slack gets plain blocks and one link', () => {
    const plain = (text) => ({ type: 'plain_text', text, emoji: false });

    expect(slackPayload(aMessage())).toEqual({
      text: title,
      mrkdwn: false,
      unfurl_links: false,
      unfurl_media: false,
      blocks: [
        { type: 'header', text: plain(title) },
        { type: 'section', text: plain(summary) },
        { type: 'section', fields: [plain('fleet: edge')] },
        { type: 'section', text: { type: 'mrkdwn', text: SLACK_LINK, verbatim: true } },
        { type: 'context', elements: [plain('critical · rollout.failed')] },
      ],
    });
  });

  test('Slack gets no empty text or section, for which it would refuse the message', () => {
    const payload = slackPayload(filledWith(' \n\u200b', 0));

    expect(textsOf(payload).slice(0, 3)).toEqual(['-', '-', '-']);
    expect(payload.blocks.filter((block) => block.fields)).toEqual([]);
  });

  test('Teams gets one Adaptive Card, whose texts are not read as Markdown', () => {
    const payload = teamsPayload(aMessage());

    const content = {
      type: 'AdaptiveCard',
      version: '1.4',
      actions: [{ type: 'Action.OpenUrl', title: 'Open in Tidegate', url: link }],
    };
    const contentType = 'application/vnd.microsoft.card.adaptive';
    expect(payload).toMatchObject({
      type: 'message',
      attachments: [{ contentType, contentUrl: null, content }],
    });
    const { body } = payload.attachments[0].content;
    const types = body.flatMap(({ type, inlines }) => [type, ...inlines.map((run) => run.type)]);
    expect(new Set(types)).toEqual(new Set(['RichTextBlock', 'TextRun']));
    expect(textsOf(body)).toEqual([title, summary, 'fleet: ', 'edge', 'critical · rollout.failed']);
  });

  test('a webhook gets its texts unchanged', () => {
    const text = '<!channel> "é" https://evil.example\n';

    expect(JSON.parse(JSON.stringify(webhookPayload(filledWith(text))))).toEqual({
      event: 'rollout.failed',
      severity: 'critical',
      title: text,
      summary: text,
      link,
      fields: { error: text },
      time: '2026-03-01T12:00:00.000Z',
    });
  });

  test('a signature is the HMAC that openssl computes of timestamp, dot and body', () => {
    const time = new Date(1_700_000_000_999);

    expect(webhookHeaders({ deliveryId: 'd1', body: '{"é":1}', time, secret: SECRET })).toEqual({
      'X-Tidegate-Delivery': 'd1',
      'X-Tidegate-Timestamp': '1700000000',
      'X-Tidegate-Signature':
        'sha256=857241d5634d8e4ef010adf254015ac16b557b73a1132f76a2c3a44be5b34042',
    });
  });
});

describe.each(['a', '€', '😀', '"', '\\', '\u0001x', '\ud800', '&', '<', '://', 'a.bc', '{'])(
  'a huge text of %j',
  (piece) => {
    const message = filledWith(piece.repeat(100_000), 30);

    test("stays within Slack's limits", () => {
      const payload = slackPayload(message);

      const [header, section, { fields }] = payload.blocks;
      expect(header.text.text.length).toBeLessThanOrEqual(150);
      expect(section.text.text.length).toBeLessThanOrEqual(3000);
      expect(section.text.text).toMatch(/…$/);
      expect(fields).toHaveLength(10);
      expect(fields[0].text.length).toBeLessThanOrEqual(2000);
      expect(textsOf(payload).every((text) => text.isWellFormed())).toBe(true);
    });

    test('stays within the 28 KB of Teams', () => {
      const json = JSON.stringify(teamsPayload(message));

      expect(Buffer.byteLength(json)).toBeLessThan(28_000);
      expect(Buffer.byteLength(json, 'utf16le')).toBeLessThan(28_000);
    });
  },
);

describe('texts that others chose', () => {
  /** What a chat could take for a mention, a link or a template. */
  const LIVE = /[<>@\n]|:\/\/|\]\(|\{\{|[\p{L}\p{N}]\.\p{L}{2}|\d(\.\d{1,3}){2}\.\d/u;

  test.each([
    ['<!channel>', '‹!channel›'],
    ['<@U1>', '‹＠U1›'],
    ['@here', '＠here'],
    ['<at>Ada</at>', '‹at›Ada‹/at›'],
    ['<https://x|y>', '‹https[:]//x|y›'],
    ['[sign in](//x)', '[sign in] (//x)'],
    ['https://evil.example/login', 'https[:]//evil[.]example/login'],
    ['WWW.evil.example', 'WWW[.]evil[.]example'],
    ['go to evil.com/login', 'go to evil[.]com/login'],
    ['a.b.co', 'a.b[.]co'],
    ['пример.рф', 'пример[.]рф'],
    ['evil。com', 'evil[.]com'],
    ['evil.ｃｏｍ', 'evil[.]ｃｏｍ'],
    ['evil.xn--p1ai', 'evil[.]xn--p1ai'],
    ['203.0.113.9/login', '203.0.113[.]9/login'],
    ['mailto:ada@evil.example', 'mailto[:]ada＠evil[.]example'],
    ['tel:+15550100', 'tel[:]+15550100'],
    ['{{DATE(2026)}}', '{ {DATE(2026)}}'],
    ['one\ntwo\u202ethree', 'one two three'],
  ])('%j can neither ping nor link', (text, shown) => {
    const message = filledWith(text);

    expect(textsOf(slackPayload(message)).slice(0, 4)).toEqual([
      ...[shown, shown, shown],
      `error: ${shown}`,
    ]);
    expect(textsOf(teamsPayload(message)).slice(0, 4)).toEqual([shown, shown, 'error: ', shown]);
  });

  test.each([
    'Collector 0.160.0 is out. Wave 2 waits, e.g. for 1.5s.',
    'error: exporter otlp/2 failed (code=2)',
    '2026-03-01T12:00:00.000Z',
  ])('%j stays as it is', (text) => {
    expect(inert(text, 100)).toBe(text);
  });

  test('no mix of their pieces comes out live, wherever it is cut', () => {
    const pieces = fc.constantFrom(...'<>@:/[](){}.。1a\n\u200b', 'www', 'com', 'http', '1.1');
    const texts = fc.array(pieces, { maxLength: 30 }).map((parts) => parts.join(''));

    fc.assert(
      fc.property(texts, fc.integer({ min: 2, max: 60 }), (text, length) => {
        expect(inert(text, length)).not.toMatch(LIVE);
      }),
      { numRuns: 3000 },
    );
  });

  test("Slack's preview cannot be handed an escaped mention", () => {
    expect(slackPayload(filledWith('&lt;!here&gt;')).text).toBe('&amp;lt;!here&amp;gt;');
  });
});
