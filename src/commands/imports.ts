import { MASK } from '../domain/config/redaction/mask.js';
import { conflict, DomainError, invalid } from '../domain/errors.js';
import type { Inspector } from '../offload/inspector.js';
import type { RedactedFile } from '../offload/redaction.js';
import { getAgent, type AgentRecord } from '../store/agents.js';
import { Documents } from '../store/entities/agents.js';
import type { VersionRow } from '../store/entities/fleets.js';
import type { Tx } from './transaction.js';
import { authorizeSave, saveConfig, type SaveRequest } from './versions.js';

interface ImportRequest extends SaveRequest {
  agent: string;
  /** Which of the agent's files, if it reports several. */
  key?: string;
  fragment?: boolean;
}

export interface Imported {
  agent: AgentRecord;
  body: string;
}

/** The text that an import would save. It may hold masks, which a person then has to replace. */
export async function previewImport(
  tx: Tx,
  { fleet, name, agent: id, key }: ImportRequest,
  inspector: Inspector,
): Promise<Imported> {
  await authorizeSave(tx, { fleet, kind: 'config', name });
  const agent = await getAgent(tx.db, id);
  if (agent.kind === 'bridge') {
    throw new DomainError({
      kind: 'precondition',
      code: 'bridge_locked',
      message: `${agent.name} is an Operator Bridge, whose configs Tidegate never stores.`,
      remedy: 'Take the config from Kubernetes, and save it as a file.',
    });
  }
  const document = await tx.db.findOneBy(Documents, {
    agentId: agent.id,
    kind: 'effective_config',
  });
  const reported = chooseFile(agent, (document?.content ?? []) as RedactedFile[], key);
  const body = agent.type === 'otelcol' ? await inspector.withoutAdditions(reported) : reported;
  return { agent, body };
}

export async function importConfig(
  tx: Tx,
  request: ImportRequest,
  inspector: Inspector,
): Promise<VersionRow> {
  const { agent, body } = await previewImport(tx, request, inspector);
  const message = request.message ?? `Imported from agent ${agent.name} (${agent.id}).`;
  try {
    return await saveConfig(tx, { ...request, body, agentType: agent.type, message }, inspector);
  } catch (error) {
    if (!(error instanceof DomainError && error.code === 'invalid_config' && body.includes(MASK)))
      throw error;
    throw invalid(
      'invalid_config',
      `The config of ${agent.name} has ${MASK} where its secrets were, since Tidegate never stores them.`,
      'Get its text with a dry run, put the secrets or references to them back, and save that.',
      error.errors,
    );
  }
}

function chooseFile({ name }: AgentRecord, files: RedactedFile[], key: string | undefined): string {
  // A collector's whole config has the empty key, whatever else it reports beside it.
  const file =
    files.length === 1 && key === undefined
      ? files[0]
      : files.find((each) => each.key === (key ?? ''));
  if (file?.body) return file.body;
  if (!file && files.length > 0) {
    const keys = files.slice(0, 20).map((each) => JSON.stringify(each.key));
    throw invalid(
      'key_required',
      `${name} reports the files ${keys.join(', ')}.`,
      'Set key to one of them (in the CLI, --key).',
    );
  }
  throw conflict(
    'no_effective_config',
    `${name} has reported no effective config that can be read.`,
    'Turn on reports_effective_config for it, or save its file instead.',
  );
}
