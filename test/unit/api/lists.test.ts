import { expect, test } from 'vitest';
import { routes } from '../../../src/api/routes/index.js';
import { pageThrough } from '../../../src/store/paging.js';

test('every list takes a limit and a cursor', () => {
  const lists = routes.filter(({ method, response }) => method === 'get' && response.shape?.items);
  const unpaged = lists.filter(({ query }) => !query.shape.limit || !query.shape.cursor);

  expect(lists.length).toBeGreaterThan(10);
  expect(unpaged.map(({ path }) => path)).toEqual([]);
});

test('a list in memory is read page by page', () => {
  const first = pageThrough(['a', 'b', 'c'], { limit: 2 });
  const second = pageThrough(['a', 'b', 'c'], { limit: 2, cursor: first.next });

  expect(first).toMatchObject({ items: ['a', 'b'], total: 3 });
  expect(second).toEqual({ items: ['c'], total: 3, next: null });
});
