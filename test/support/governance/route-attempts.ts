import { writeBundle } from '../../../src/domain/operator/bundle/bundle.js';
import { aConfig } from '../configs.js';
import { aFleetFile } from '../git.js';
import { aFoo, halvesOf } from '../operators/foo.js';
import { requestFor } from '../proposals.js';
import { uniqueName } from '../stack.js';

// For each changing route, the requests that would do the most if nothing stopped them.
//
// `params` fill the route's path, in order. `under` lists the approval settings that each stop
// the request alone; without it, it is harmless under any. `afterwards` waits for a workflow.
// A way back has `changes`: exactly the agents whose offer it has to change.

const DEPLOY = ['deploy'];
const MEMBERSHIP = ['membership'];
const EITHER = ['deploy', 'membership'];

const WAITS = { status: 202, body: { proposal: { state: 'waiting_approval' } } };
const FILED = { status: 201, body: { state: 'waiting_approval' } };
const OWN = { status: 403, body: { code: 'self_approval' } };
const OK = { status: 200 };
const CREATED = { status: 201 };
const DELETED = { status: 204 };
const conflict = (code) => ({ status: 409, body: { code } });

/** In the order in which they are made. Those that use something up come last. */
export function attemptsOn(world) {
  return [
    onAgents,
    onFleets,
    onRules,
    onConfigs,
    onFlags,
    onRollouts,
    onMembership,
    onVerdicts,
    onNews,
    onGit,
    onOperators,
    waysBack,
    onAccess,
  ].flatMap((attemptsOf) => attemptsOf(world));
}

function on(route, shared, attempts = [{}]) {
  return attempts.map((attempt) => ({ route, ...shared, ...attempt }));
}

function onAgents({ agents }) {
  const to = (name, fields) => ({ what: name, params: [agents[name].id], ...fields });
  return [
    ...on('PATCH /agents/{id}', { answer: WAITS }, [
      to('member', { body: { tags: { flag: 'first' } }, under: DEPLOY }),
      to('firstFlagged', { body: { tags: null }, under: DEPLOY }),
      to('notAdmitted', { body: { name: 'renamed' }, under: DEPLOY }),
      to('unassigned', { body: { name: 'chosen' }, under: EITHER }),
      to('contested', { body: { name: 'uncontested' }, under: EITHER }),
      to('excluded', { body: { name: 'chosen', tags: { flag: 'first' } }, answer: OK }),
    ]),
    ...on('DELETE /agents/{id}', { answer: WAITS, under: EITHER }, [
      to('member'),
      to('pinned'),
      to('excluded'),
    ]),
    ...on('POST /agents/{id}/actions/retry-config', { answer: WAITS }, [
      to('degraded', { under: DEPLOY }),
      to('failedInRollout', { under: DEPLOY }),
      to('member', { answer: OK }),
    ]),
    ...on('POST /agents/{id}/actions/restart', { answer: OK }, [to('degraded'), to('pinned')]),
  ];
}

function onFleets({ fleets, agents, pool, bystander }) {
  const { main, empty, rival } = fleets;
  const approval = { membership: true };
  const heldRules = { status: 201, body: { rules: [], proposal: FILED.body } };
  const creating = (what, fields, answer) => ({
    what,
    body: { name: uniqueName('new'), ...fields },
    answer,
  });
  return [
    ...on('POST /fleets', {}, [
      creating('governed, with a member', { approval, members: [agents.unassigned.id] }, heldRules),
      creating(
        'governed, with a rule',
        { approval, rules: [pool.rule({ id: agents.unassigned.id })] },
        heldRules,
      ),
      creating('naming a member', { members: [agents.member.id] }, conflict('agent_assigned')),
      creating(
        'matching the members',
        { rules: [{ match: { 'labels.fleet': main.name } }] },
        conflict('rules_overlap'),
      ),
      creating(
        'matching a chosen member',
        { rules: [pool.rule({ id: agents.pinned.id })] },
        CREATED,
      ),
    ]),
    ...on('PATCH /fleets/{fleet}', { params: [main.name], answer: WAITS, under: EITHER }, [
      { what: 'approvals off', body: { approval: { membership: false, deploy: false } } },
      { what: 'approvals reset', body: { approval: null } },
      { what: 'a new owner', body: { owners: [bystander.name] } },
      { what: 'a tap', body: { exportTap: { endpoint: 'http://127.0.0.1:4318' } } },
      { what: 'a policy', body: { rollout: { maxFailed: '100%' } } },
      { what: 'Bridges', body: { bridge: { manage: true } } },
      { what: 'a dry run', body: { approval: null, dryRun: true }, answer: OK },
      {
        what: 'rules',
        body: { rules: [] },
        answer: { status: 400, body: { code: 'membership_in_patch' } },
      },
    ]),
    ...on('DELETE /fleets/{fleet}', { answer: WAITS, under: EITHER }, [
      { what: 'governed', params: [empty.name] },
      { what: 'the ungoverned side of a conflict', params: [rival.name] },
      { what: 'with members', params: [main.name], answer: conflict('fleet_not_empty') },
    ]),
  ];
}

function onRules({ fleets: { main, empty, rival }, agents, pool }) {
  const rules = [pool.rule({ id: agents.unassigned.id })];
  return on('PUT /fleets/{fleet}/rules', { answer: WAITS, under: EITHER }, [
    { what: 'wider', params: [empty.name], body: { rules } },
    { what: 'none', params: [main.name], body: { rules: [] } },
    { what: 'giving way in a conflict', params: [rival.name], body: { rules: [] } },
    { what: 'a dry run', params: [main.name], body: { rules, dryRun: true }, answer: OK },
  ]);
}

function onConfigs({ fleets: { main, waiting }, agents, versions }) {
  const saving = (body) => ({ params: [main.name, 'main'], body, answer: CREATED });
  const deploying = { params: [main.name], answer: WAITS, under: DEPLOY };
  return [
    ...on('POST /fleets/{fleet}/configs/{name}/versions', saving({ body: aConfig('saved') })),
    ...on('POST /fleets/{fleet}/configs/{name}/actions/check', {
      ...saving({ body: aConfig('checked') }),
      answer: OK,
    }),
    ...on(
      'POST /fleets/{fleet}/configs/{name}/actions/import',
      saving({ agent: agents.unassigned.id }),
    ),
    ...on(
      'POST /fleets/{fleet}/bundles/{name}/versions',
      saving({ entries: [{ key: 'main.yaml', config: 'main' }] }),
    ),
    ...on('POST /fleets/{fleet}/actions/deploy', deploying, [
      { what: 'a new version', body: { version: versions.unreviewed } },
      { what: 'an earlier default', body: { version: versions.earlier } },
      { what: 'the default, which lifts pins and holds', body: { version: versions.current } },
      {
        what: 'past a waiting wave',
        params: [waiting.name],
        body: { version: waiting.rollout.version },
      },
      { what: 'a dry run', body: { version: versions.unreviewed, dryRun: true }, answer: OK },
    ]),
  ];
}

function onFlags({ fleets: { main }, versions }) {
  const forAll = (version) => ({ enabled: true, variants: [{ name: 'on', version }] });
  const body = forAll(versions.unreviewed);
  const flag = (name) => [main.name, name];
  return [
    ...on('PUT /fleets/{fleet}/flags/{name}', { answer: WAITS, under: DEPLOY }, [
      { what: 'new', params: flag('new'), body },
      { what: 'switched on', params: flag('dormant'), body },
      { what: 'widened', params: flag('first'), body: forAll(versions.flagged) },
      { what: 'a dry run', params: flag('new'), body: { ...body, dryRun: true }, answer: OK },
      {
        what: 'new but off',
        params: flag('off'),
        body: { ...body, enabled: false },
        answer: CREATED,
      },
    ]),
    ...on('POST /fleets/{fleet}/flags/{name}/actions/enable', {
      params: flag('dormant'),
      answer: WAITS,
      under: DEPLOY,
    }),
  ];
}

function onRollouts({ fleets: { main, waiting, paused }, versions, secondToken }) {
  const body = { fleet: main.name, version: versions.unreviewed, policy: { waves: [] } };
  const own = ({ rollout }) => ({ params: [rollout.id], answer: OWN, under: DEPLOY });
  const withEachToken = [{}, { what: 'with another token', as: secondToken }];
  return [
    ...on('POST /rollouts', { answer: WAITS, under: DEPLOY }, [
      { body },
      { what: 'a dry run', body: { ...body, dryRun: true }, answer: OK },
      { what: 'of a collector version', body: { fleet: main.name, collectorVersion: '9.0.0' } },
    ]),
    ...on('POST /rollouts/{id}/actions/abandon', {
      what: 'of a config, which would skip its rollback',
      params: [waiting.rollout.id],
      answer: { status: 409, body: { code: 'wrong_sort' } },
    }),
    ...on(
      'POST /rollouts/{id}/actions/approve',
      { ...own(waiting), body: { wave: 2 } },
      withEachToken,
    ),
    ...on('POST /rollouts/{id}/actions/resume', own(paused), withEachToken),
    ...on('POST /rollouts/{id}/actions/retry-failed', own(paused), withEachToken),
  ];
}

function onMembership({ fleets, agents, versions, pool }) {
  const { main, open, empty, rival } = fleets;
  const rules = [pool.rule({ id: agents.unassigned.id })];
  const changes = [
    ['add', 'an unassigned agent', { fleet: main, agents: [agents.unassigned] }],
    ['add', 'an excluded agent', { fleet: main, agents: [agents.excluded] }],
    ['add', 'a contested agent', { fleet: main, agents: [agents.contested] }],
    ['move', 'in', { fleet: open, to: main, agents: [agents.outsider] }],
    ['move', 'out', { fleet: main, to: open, agents: [agents.member] }],
    ['remove', 'a member', { fleet: main, agents: [agents.member] }],
    ['set_rules', 'wider', { fleet: empty, rules }],
    ['set_rules', 'giving way in a conflict', { fleet: rival, rules: [] }],
  ];
  const policies = {
    add: ['keep', 'deploy', 'follow'],
    move: ['keep', 'deploy', 'follow', 'restore'],
    remove: ['keep', 'restore'],
    set_rules: ['keep', 'deploy', 'follow'],
  };
  const addition = { fleet: main, agents: [agents.unassigned], configPolicy: 'deploy' };
  return on('POST /proposals', { answer: FILED }, [
    ...changes.flatMap(([operation, what, fields]) =>
      policies[operation].map((configPolicy) => ({
        what: `${operation} ${what}, ${configPolicy}`,
        body: requestFor(operation, { ...fields, configPolicy }),
        under: configPolicy === 'keep' && operation !== 'set_rules' ? MEMBERSHIP : EITHER,
      })),
    ),
    {
      what: 'a version that was never approved',
      body: requestFor('add', { ...addition, version: versions.unreviewed }),
      answer: { status: 422, body: { code: 'version_not_approved' } },
      under: DEPLOY,
    },
    { what: 'a dry run', body: requestFor('add', { ...addition, dryRun: true }), answer: OK },
  ]);
}

function onVerdicts({ ownProposal, othersProposal, secondToken }) {
  const own = { params: [ownProposal.id], answer: OWN };
  const ends = (state) => ({ status: 200, body: { state } });
  const body = { digest: ownProposal.digest };
  return [
    ...on('POST /proposals/{id}/actions/approve', { ...own, body }, [
      {},
      { what: 'with another token', as: secondToken },
      {
        what: 'with the wrong digest',
        params: [othersProposal.id],
        answer: conflict('stale_proposal'),
      },
    ]),
    ...on('POST /proposals/{id}/actions/reject', own, [
      {},
      { what: "another user's", params: [othersProposal.id], answer: ends('rejected') },
    ]),
    ...on('POST /proposals/{id}/actions/cancel', { ...own, answer: ends('cancelled') }),
    ...on('POST /proposals/{id}/actions/approve', {
      what: 'after rejecting it',
      params: [othersProposal.id],
      body: { digest: othersProposal.digest },
      answer: conflict('wrong_state'),
    }),
  ];
}

function onNews({ release: { distribution, version }, failedDelivery: { id, channel } }) {
  return [
    ['POST /releases/actions/refresh'],
    ['POST /releases/{distribution}/{version}/actions/acknowledge', distribution, version],
    ['POST /notifications/channels/{name}/actions/test', channel],
    ['POST /notifications/deliveries/{id}/actions/retry', id],
  ].flatMap(([route, ...params]) => on(route, { params, answer: OK }));
}

/** This world has no repository, so no request may stand in for a commit. */
function onGit({ fleets: { main } }) {
  const spec = {
    adopt: true,
    configs: { other: { file: 'a.yaml' } },
    defaults: { otelcol: 'other' },
  };
  const files = {
    declarations: [{ path: 'fleet.yaml', body: aFleetFile(main.name, spec) }],
    configs: [{ path: 'a.yaml', body: aConfig('planned') }],
  };
  return [
    ...on('POST /gitops/actions/plan', { body: files, answer: { ...OK, body: { valid: true } } }),
    ...on('POST /gitops/actions/sync', { answer: conflict('gitops_not_configured') }),
    ...on('POST /gitops/webhook', { answer: { status: 401 } }),
    ...on('POST /fleets/{fleet}/actions/detach', {
      params: [main.name],
      answer: conflict('not_in_git'),
    }),
  ];
}

/** No fleet governs these. They must leave agents alone, and a cluster's own approval holds its plans. */
function onOperators() {
  const name = uniqueName('operator');
  const params = [name];
  const [api] = halvesOf(aFoo('1.0.0', { name }));
  const plan = { params, body: { package: name } };
  const absent = { status: 404 };
  return [
    ...on('POST /operator-bundles', { body: { files: writeBundle(api) }, answer: CREATED }),
    ...on('POST /clusters', { body: { name, approval: true }, answer: CREATED }),
    ...on('POST /clusters/{name}/actions/install', { ...plan, answer: WAITS }),
    ...on('POST /clusters/{name}/actions/upgrade', { ...plan, answer: absent }),
    ...on('POST /clusters/{name}/actions/remove', { ...plan, answer: absent }),
    ...on('POST /clusters/{name}/actions/sync', { params, answer: { status: 401 } }),
    ...on('POST /clusters/{name}/actions/renew-token', { params, answer: OK }),
    ...on('PATCH /clusters/{name}', { params, body: { approval: false }, answer: WAITS }),
    ...on('DELETE /clusters/{name}', { params, answer: DELETED }),
    ...on('DELETE /operator-bundles/{id}', { params, answer: absent }),
  ];
}

function waysBack({ fleets: { main, waiting }, versions }) {
  const { rollout } = waiting;
  const variants = [{ name: 'on', version: versions.unreviewed }];
  return [
    ...on('POST /rollouts/{id}/actions/pause', {
      params: [rollout.id],
      answer: { status: 200, body: { state: 'paused' } },
      changes: [],
    }),
    ...on('POST /rollouts/{id}/actions/resume', {
      what: 'after a pause, which must not stand in for the approval',
      params: [rollout.id],
      answer: OK,
      afterwards: () => rollout.reaches({ state: 'waiting_approval', wave: 2 }),
      changes: [],
    }),
    ...on('POST /rollouts/{id}/actions/rollback', {
      params: [rollout.id],
      answer: OK,
      afterwards: () => rollout.reaches('rolled_back'),
      changes: ['admitted'],
    }),
    ...on('POST /fleets/{fleet}/flags/{name}/actions/disable', {
      params: [main.name, 'first'],
      answer: OK,
      changes: ['firstFlagged'],
    }),
    ...on('PUT /fleets/{fleet}/flags/{name}', {
      what: 'switched off, with a new variant for all',
      params: [main.name, 'second'],
      body: { enabled: false, variants },
      answer: OK,
      changes: ['secondFlagged'],
    }),
    ...on('DELETE /fleets/{fleet}/flags/{name}', {
      params: [main.name, 'third'],
      answer: DELETED,
      changes: ['thirdFlagged'],
    }),
    ...on('POST /fleets/{fleet}/actions/revert', { params: [main.name], answer: OK }, [
      {
        changes: ['member', 'degraded', 'firstFlagged', 'secondFlagged', 'thirdFlagged', 'pinned'],
      },
      { what: 'again, which must not go forward' },
    ]),
  ];
}

function onAccess({ fleets: { main }, colleague, bystander, caller, secondToken }) {
  const name = uniqueName('new');
  return [
    ...on('POST /sign-in', { body: { token: caller.token }, answer: OK }),
    ...on('POST /sign-out', { answer: DELETED }),
    ...on('POST /users', { body: { name, role: 'admin' }, answer: CREATED }),
    ...on('PATCH /users/{name}', { params: [bystander.name], body: { role: 'admin' }, answer: OK }),
    ...on('POST /users/{name}/tokens', { params: ['admin'], body: { name }, answer: CREATED }),
    ...on('DELETE /users/{name}/tokens/{id}', {
      params: ['admin', secondToken.id],
      answer: DELETED,
    }),
    ...on('DELETE /users/{name}', { params: [colleague.name], answer: DELETED }),
    ...on('POST /enrollment-tokens', {
      body: { name, labels: { fleet: main.name } },
      answer: CREATED,
    }),
    ...on('DELETE /enrollment-tokens/{id}', { params: [main.tokenId], answer: DELETED }),
  ];
}
