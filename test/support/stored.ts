import { expect } from 'vitest';
import { eventually } from './until.js';

/** Every row of every table, as one text to search. */
export async function databaseText(stack) {
  const rows = await stack.sql(
    `SELECT query_to_xml(format('TABLE %I', tablename), false, false, '')::text AS text
     FROM pg_tables WHERE schemaname = 'public'`,
  );
  return rows.map(({ text }) => text).join('\n');
}

/** Waits until the API shows these files as the agent's effective config. */
export function showsFiles(stack, agent, files) {
  return eventually(async () => {
    const shown = await stack.api.get(`/agents/${agent.id}/effective-config`);
    expect(shown.reportedAt).not.toBeNull();
    expect(shown.files).toEqual(files);
    return shown.files;
  });
}

export async function auditEvents(stack, filters) {
  return (await stack.api.get(`/audit?${new URLSearchParams(filters)}`)).items;
}

export async function membersOf(stack, fleet) {
  return (await stack.api.get(`/agents?fleet=${fleet.name}&limit=1000`)).items;
}
