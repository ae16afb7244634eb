import { expect, test } from 'vitest';
import { freePort, startOnPorts } from '../../../src/dev/embedded/ports.js';
import { startServer } from '../../../src/dev/embedded/server.js';
import { aFolder, occupy } from './support.js';

test('a directory keeps its port while that port is free', async () => {
  const folder = aFolder();
  const choose = () => startOnPorts(folder, (choosePort) => choosePort('server'));

  const first = await choose();
  expect(await choose()).toBe(first);

  await occupy(first);
  expect(await choose()).not.toBe(first);
});

test('a port that was asked for by number is never swapped for another', async () => {
  const port = await freePort();
  await occupy(port);

  await expect(startOnPorts(aFolder(), (choosePort) => choosePort('server', port))).rejects.toThrow(
    `Port ${port} on 127.0.0.1 is in use`,
  );
});

test('a server that loses its port to a race is started on another', async () => {
  const folder = aFolder();
  const home = { name: 'Listener', folder, isMainProcess: () => false };
  const tried = [];

  const server = await startOnPorts(folder, async (choosePort) => {
    const port = await choosePort('server');
    if (tried.push(port) === 1) await occupy(port);
    const script = `net.createServer().listen(${port}, '127.0.0.1', () => console.log('up'))`;
    const command = { file: process.execPath, args: ['-e', script], env: {} };
    return startServer(home, command, async (child) => expect(await child.output()).toBe('up\n'));
  });
  await server.stop();

  expect(tried).toHaveLength(2);
  expect(tried[1]).not.toBe(tried[0]);
});
