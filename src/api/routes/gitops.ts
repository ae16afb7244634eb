import pLimit from 'p-limit';
import { z } from 'zod';
import { detachFleet, requestSync } from '../../commands/gitops/actions.js';
import { runCommand } from '../../commands/transaction.js';
import { GIT } from '../../domain/access/authority.js';
import { DomainError } from '../../domain/errors.js';
import { repositoryFilesShape } from '../../domain/gitops/files.js';
import { hasAnswered } from '../../domain/gitops/model.js';
import { readWebhookSecret } from '../../integrations/git/access.js';
import { isAuthentic } from '../../integrations/git/push-webhook.js';
import { readSyncState } from '../../store/gitops.js';
import { rawRoute } from '../raw-route.js';
import { changeRoute, readRoute } from '../route.js';
import { readUntil } from '../settle.js';
import { fleetExportOf, fleetExportSchema } from '../views/export.js';
import { fleetSchema, fleetViewer } from '../views/fleet.js';
import { gitPlanOf, gitPlanSchema } from '../views/git-plan.js';
import { gitStatusOf, gitStatusSchema, gitSyncSchema } from '../views/gitops.js';

export const gitRoutes = [
  readRoute({
    path: '/gitops',
    summary: 'Show the revision that is synced from Git, with errors and warnings',
    permission: 'read',
    response: gitStatusSchema,
    handle: ({ db, settings }) => gitStatusOf(db, settings.gitops),
  }),

  readRoute({
    path: '/fleets/:fleet/export',
    summary: 'Show a fleet as the files that Git could adopt it from',
    permission: 'read',
    response: fleetExportSchema,
    withoutSnapshot: true,
    handle: (call) => fleetExportOf(call.params.fleet, call),
  }),

  changeRoute({
    method: 'post',
    path: '/gitops/actions/sync',
    summary: 'Sync from Git now, and wait up to 20 seconds for the result',
    permission: 'operate',
    action: 'gitops.request_sync',
    status: 200,
    response: gitSyncSchema,
    async handle({ tx, settings }) {
      requestSync(tx, settings.gitops);
      const status = await gitStatusOf(tx.db, settings.gitops);
      return { ...status, requestedAt: tx.now.toISOString(), finished: false };
    },
    async settle({ requestedAt }, { db, settings }) {
      const isAnswered = async (): Promise<boolean> =>
        hasAnswered(await readSyncState(db), requestedAt);
      const finished = await readUntil(isAnswered, Boolean);
      return { ...(await gitStatusOf(db, settings.gitops)), requestedAt, finished };
    },
  }),

  changeRoute({
    method: 'post',
    path: '/fleets/:fleet/actions/detach',
    summary: 'Keep a fleet that is no longer in Git as an ordinary one',
    permission: 'administer',
    action: 'fleet.detach',
    status: 200,
    response: fleetSchema,
    async handle({ tx, params, settings }) {
      const fleet = await detachFleet(tx, params.fleet, settings.gitops);
      return (await fleetViewer(tx.db, [fleet]))(fleet);
    },
  }),
];

/** Anyone may ask for a plan, and each holds the locks of a sync for a moment. */
const onePlanAtATime = pLimit(1);

export const rawGitRoutes = [
  rawRoute({
    method: 'post',
    path: '/gitops/actions/plan',
    summary: "Show what a sync of a repository's files would do, and change nothing",
    permission: 'read',
    reading: 'large',
    input: repositoryFilesShape,
    status: 200,
    response: gitPlanSchema,
    async serve({ input, identify, response, ...call }) {
      const { actor } = await identify();
      const repository = await call.inspector.readRepository(input);
      response.json(await onePlanAtATime(() => gitPlanOf(repository, { ...call, actor })));
    },
  }),

  rawRoute({
    method: 'post',
    path: '/gitops/webhook',
    summary: 'Start a sync, on a push that GitHub or GitLab has signed',
    permission: 'anyone',
    reading: 'unread',
    status: 204,
    response: z.void(),
    async serve({ request, response, settings, database }) {
      const secret = await readWebhookSecret(settings.gitops).catch((cause: unknown) => {
        // Where the file is is none of a stranger's business.
        throw new Error('The secret of the Git webhook cannot be read.', { cause });
      });
      if (secret === undefined || !(await isAuthentic(request, secret))) throw unsigned();
      if (request.get('X-GitHub-Event') !== 'ping') {
        await runCommand(database, { actor: GIT, reason: 'A signed push webhook' }, (tx) =>
          Promise.resolve(requestSync(tx, settings.gitops)),
        );
      }
      response.status(204).end();
    },
  }),
];

function unsigned(): DomainError {
  return new DomainError({
    kind: 'unauthenticated',
    code: 'invalid_signature',
    message: "This is not signed with the server's webhook secret, or the server has none.",
    remedy: 'Give the webhook the secret that is in gitops.webhookSecretFile.',
  });
}
