// Times the reads that an operator waits for, while the agents stay connected.
import { percentile, stopwatch } from './figures.js';

const REQUESTS = 40;

/** At its worst: every agent has a value of its own. */
export const SLOWEST_SEARCH = 'A selector search by a regex that Node judges';

const search = (match) => `/agents?sort=name&match=${encodeURIComponent(match)}`;

/** The seconds that 95% of the requests of each kind stay within. Each answer is checked. */
export async function measureQueries({ stack: { api }, agents }, version) {
  const isEveryone = ({ total }) => total === agents;
  const isEach77 = ({ total, items }) =>
    total > agents / 200 && items.every(({ name }) => name.endsWith('77'));
  const queries = {
    'The agent list': ['/agents', isEveryone],
    'The agent list, online only and by name': ['/agents?online=true&sort=name', isEveryone],
    'A selector search': [
      search('host.name=sim-*7,os.type=linux'),
      ({ total, items }) => total > agents / 20 && items.every(({ name }) => name.endsWith('7')),
    ],
    'A selector search that finds nobody': [
      search('host.name=*nobody*'),
      ({ total }) => total === 0,
    ],
    'A selector search by a plain regex': [search('host.name=~77$'), isEach77],
    [SLOWEST_SEARCH]: [search('host.name=~7{2}$'), isEach77],
    'Fleet statistics': ['/fleets/bench', ({ stats }) => stats.inSync === agents],
    Coverage: [`/versions/${version}/coverage`, ({ supported }) => supported === agents],
  };

  const figures = {};
  for (const [name, [path, isRight]] of Object.entries(queries)) {
    const times = [];
    for (let request = 0; request < REQUESTS; request++) {
      const secondsSince = stopwatch();
      const answer = await api.get(path);
      times.push(secondsSince());
      if (!isRight(answer)) throw new Error(`${name} gave a wrong answer.`);
    }
    figures[name] = percentile(times, 95);
  }
  return figures;
}
