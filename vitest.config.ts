import { defineConfig } from 'vitest/config';

const slow = { testTimeout: 240_000, hookTimeout: 120_000 };
const onRealServices = { ...slow, globalSetup: ['test/support/global-setup.ts'] };

export default defineConfig({
  test: {
    // Most tests wait for other processes, so more files than cores can run at once.
    maxWorkers: 3,
    projects: [
      {
        test: {
          name: 'unit',
          isolate: false,
          include: ['test/unit/**/*.test.ts'],
          testTimeout: 30_000,
        },
      },
      {
        test: {
          name: 'integration',
          isolate: false,
          include: ['test/integration/**/*.test.ts'],
          ...onRealServices,
        },
      },
      { test: { name: 'interop', include: ['test/interop/**/*.test.ts'], ...onRealServices } },
      { test: { name: 'ui', include: ['test/ui/**/*.test.ts'], ...onRealServices } },
      { test: { name: 'compose', include: ['test/compose/**/*.test.ts'], ...onRealServices } },
      { test: { name: 'package', include: ['test/package/**/*.test.ts'], ...slow } },
    ],
  },
});
