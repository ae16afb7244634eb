import { startServices } from './services.js';

/** One Postgres and one Temporal for all test files. Each takes a database and a task queue. */
export default async function setUp(project) {
  const { postgresUrl, temporalAddress, stop } = await startServices({ disposable: true });
  project.provide('services', { postgresUrl, temporalAddress });
  return stop;
}
