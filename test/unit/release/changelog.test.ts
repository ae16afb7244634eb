import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseChangelog } from '../../../src/domain/release/changelog.js';
import { readEntry } from '../../../src/domain/release/entry.js';
import { aChangelog } from '../../support/changelogs.js';

const parse = (text, oldest) => parseChangelog('core', text, oldest);
const textsOf = (body) =>
  parse(`## v0.2.0\n${body}\n## v0.1.0\n`)[0].entries.map(({ kind, text }) => `${kind} ${text}`);

describe('a changelog', () => {
  test.each([
    ['## v0.9.0', ['0.9.0']],
    ['## v1.4.0/v0.9.0', ['0.9.0']],
    ['## v0.9.0 / v1.4.0', ['0.9.0']],
    ['## v1.0.0-rcv0003/v0.9.0', ['0.9.0']],
    ['## v0.9.0 Beta', ['0.9.0']],
    ['## [0.9.0](https://example.com/tag) - 2026-01-02', ['0.9.0']],
    ['## v2.1.0', ['2.1.0']],
    ['## v0.9.0-rc.1', []],
    ['## Unreleased', []],
    ['### v0.9.0', []],
  ])('heading "%s" stands for %j', (heading, versions) => {
    expect(parse(`${heading}\n`).map(({ version }) => version)).toEqual(versions);
  });

  test.each([
    ['emoji', '### 🛑 Breaking changes 🛑\n- a', ['breaking a']],
    ['plain headings and stars', '### Deprecations\n* a', ['deprecation a']],
    ['a section one level too high', '## 🛑 Breaking changes 🛑\n- a', ['breaking a']],
    ['a subheading', '### Breaking changes\n#### Metrics\n- a', ['breaking a']],
    ['known issues', '### Breaking changes\n- a\n### ❗ Known Issues ❗\n- b', ['breaking a']],
    ['another order', '### Bug fixes\n- a\n### Breaking changes\n- b', ['breaking b']],
    ['bullets in notes', '### Breaking changes\n- a\n  - b\n  \n- c', ['breaking a', 'breaking c']],
    ['a fence', '### Breaking changes\n- a\n```\n# b\n- c\n```', ['breaking a']],
    ['a candidate below', '### Breaking changes\n## v0.2.0-rc.1\n### Breaking changes\n- a', []],
    ['no-break spaces', '###\u00A0Breaking\u00A0changes\n-\u00A0a', ['breaking a']],
    ['plus signs', '### Breaking changes\n+ a\n+ b', ['breaking a', 'breaking b']],
    ['an indented list', '### Breaking changes\n - a', ['breaking a']],
    ['prose in place of a list', '### Breaking changes\n\na\nb', ['breaking a']],
    ['nothing in a version', '', []],
  ])('is read with %s', (_, body, texts) => {
    expect(textsOf(body)).toEqual(texts);
  });

  test('reads the same with a byte order mark and Windows line ends', () => {
    const text = '## v0.2.0\n### Breaking changes\n- `a`: b (#1)\n  c\n';
    expect(parse(`\uFEFF${text.replaceAll('\n', '\r\n')}`)).toEqual(parse(text));
  });

  test.each([
    ['', undefined, 'partial'],
    ['### Breaking changes\n', undefined, 'partial'],
    ['### Breaking changes\n- Drop the', undefined, 'partial'],
    ['### Breaking changes\n- Drop it (#1)', undefined, 'whole'],
    ['### Breaking changes\n- Drop it\n', '0.2.0', 'whole'],
    ['### Breaking changes\n- Drop it\n', '0.1.0', 'partial'],
    ['### Known issues\n- It leaks\n', '0.1.0', 'partial'],
    ['### Bug fixes\n- Mend it\n', '0.1.0', 'whole'],
    ['### Bug fixes\n- Men', '0.1.0', 'partial'],
    ['### Bug fixes\n- Mend it\n### Breaking changes\n', '0.1.0', 'partial'],
    ['<!-- previous-version -->', '0.1.0', 'whole'],
  ])('that ends in %j, with releases back to %s, is %s', (end, oldest, state) => {
    expect(parse(`## v0.2.0\n${end}`, oldest)[0].state).toBe(state);
  });

  test('that is cut anywhere invents no version, and calls no shortened section whole', () => {
    const bullet = fc.constantFrom('`a`: One. (#1)', 'Two', '`b`: Three (#2)\n  - note\n  ');
    const bullets = fc.array(bullet, { maxLength: 3 });
    const section = fc.record({ breaking: bullets, deprecations: bullets });
    const property = fc.property(section, section, fc.boolean(), (patch, minor, paired) => {
      const text = aChangelog({ '0.2.10': patch, '0.2.0': minor, '0.1.0': {} }, { paired });
      const truth = new Map(parse(text).map(({ version, entries }) => [version, entries]));
      for (let length = 0; length < text.length; length++) {
        for (const { version, state, entries } of parse(text.slice(0, length), '0.1.0')) {
          expect(truth.has(version)).toBe(true);
          if (state === 'whole') expect(entries).toEqual(truth.get(version));
        }
      }
    });
    fc.assert(property, { seed: 1, numRuns: 15 });
  });
});

describe('an entry', () => {
  test.each([
    ['`receiver/a`: Drop it. (#1)', ['receiver/a'], 'Drop it.', [1]],
    ['`a, b`: Drop it (#1, #2)', ['a', 'b'], 'Drop it', [1, 2]],
    ['`a`, `b` and `c`: Drop it (#1,#2).', ['a', 'b', 'c'], 'Drop it', [1, 2]],
    ['`some receiver`: Drop `x`: it leaks', ['some receiver'], 'Drop `x`: it leaks', []],
    ['areceiver: Drop it', ['areceiver'], 'Drop it', []],
    ['Drop `x` (#3)', [], 'Drop `x`', [3]],
    ['Raise the limit (4096)', [], 'Raise the limit (4096)', []],
  ])('%s has its labels, text and issues', (line, components, text, issues) => {
    expect(readEntry('breaking', [line])).toMatchObject({ components, text, issues });
  });

  test('keeps the layout of its notes', () => {
    const lines = ['a', '  Write:', '  ```yaml', '  b:', '    c: 1', '  ```', '  ', ''];
    expect(readEntry('breaking', lines).notes).toBe('Write:\n```yaml\nb:\n  c: 1\n```');
  });
});
