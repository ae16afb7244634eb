import { expect, onTestFinished } from 'vitest';
import { SimulatedAgent } from '../../../src/dev/simulation/index.js';
import { apiClient } from '../api.js';
import { aConfig, offersOf } from '../configs.js';
import { aScript } from '../rollouts.js';
import { eventually } from '../until.js';
import { fleetsOf, isMembership, OWN_CONFIG, ROLES } from './model.js';

const WRONG_DIGEST = '0'.repeat(64);
const REFUSAL = { fail: 'It will not have this config.' };

const rulesFor = (zones) => zones.map((zone) => ({ match: { zone } }));

/** The real stack, driven by the model's steps. It maps the model's names to the server's ids. */
export class System {
  /** By user: a token to ask with, and another to review with. */
  clients = {};
  agents = {};
  scripts = {};
  versions = {};
  proposals = {};
  /** Why the server refused the latest steps, in its own words. */
  refusals = [];

  constructor(stack) {
    this.api = stack.api;
    this.opampUrl = stack.opampUrl;
  }

  async setUp(model) {
    const { api } = this;
    for (const [name, role] of Object.entries(ROLES)) {
      await api.post('/users', { name, role });
      this.clients[name] = { asking: await this.signIn(name), reviewing: await this.signIn(name) };
    }
    for (const { name, owners, zones, serves, approval } of fleetsOf(model)) {
      await api.post('/fleets', { name, owners, rules: rulesFor(zones) });
      const version = await this.save(name, serves);
      await api.post(`/fleets/${name}/actions/deploy`, { version });
      await api.patch(`/fleets/${name}`, { approval });
    }
    this.enrollment = await api.post('/enrollment-tokens', { name: 'all' });
    this.lastSetUpEvent = (await api.get('/audit?limit=1')).items[0].seq;
  }

  async signIn(user) {
    const { token } = await this.api.post(`/users/${user}/tokens`, { name: 'test' });
    return apiClient(this.api.origin, token);
  }

  async save(fleet, label) {
    const path = `/fleets/${fleet}/configs/main/versions`;
    this.versions[label] ??= (await this.api.post(path, { body: aConfig(label) })).id;
    return this.versions[label];
  }

  /** Returns the answers, in the model's notation. */
  async perform(steps) {
    this.refusals = [];
    // Beforehand, so that the requests really leave together.
    for (const { change } of steps) {
      if (change?.version) await this.save(change.to ?? change.fleet, change.version);
    }
    return Promise.all(steps.map((step) => this[step.kind](step)));
  }

  async request({ id, user, change, byPut }) {
    const { fate, culprit, version } = change;
    if (fate) this.scripts[culprit].outcomes[version] = fate === 'stall' ? 'hang' : REFUSAL;

    const answer = await this.clients[user].asking.call(...this.callFor(change, byPut));
    const proposal = proposalIn(answer);
    if (proposal) this.proposals[id] = { id: proposal.id, digest: proposal.digest, change };
    return this.notationOf(answer);
  }

  callFor(change, byPut) {
    const { operation, fleet, to, owners, policy: configPolicy } = change;
    const version = this.versions[change.version];
    const rules = change.zones && rulesFor(change.zones);
    if (byPut) return ['PUT', `/fleets/${fleet}/rules`, { rules }];
    if (isMembership(change)) {
      const agents = change.agents?.map((name) => this.agents[name].id);
      return ['POST', '/proposals', { operation, fleet, to, agents, rules, configPolicy, version }];
    }
    if (operation === 'owners') return ['PATCH', `/fleets/${fleet}`, { owners }];
    if (operation === 'deploy') return ['POST', `/fleets/${fleet}/actions/deploy`, { version }];
    const policy = { soak: '0s', waves: [{ size: '100%', approval: change.waitsForWave }] };
    return ['POST', '/rollouts', { fleet, version, policy }];
  }

  approve(step) {
    const digest = step.hasWrongDigest ? WRONG_DIGEST : this.proposals[step.proposal].digest;
    return this.decide(step, { digest });
  }

  reject(step) {
    return this.decide(step, {});
  }

  cancel(step) {
    return this.decide(step, {});
  }

  async decide({ kind, proposal, user }, body) {
    const path = `/proposals/${this.proposals[proposal].id}/actions/${kind}`;
    return this.notationOf(await this.clients[user].reviewing.call('POST', path, body));
  }

  async approveWave({ fleet, user }) {
    const [rollout] = (await this.api.get(`/rollouts?fleet=${fleet}&live=true`)).items;
    const path = `/rollouts/${rollout.id}/actions/approve`;
    return this.notationOf(await this.clients[user].reviewing.call('POST', path, { wave: 1 }));
  }

  async unstall({ proposal, applies }) {
    const { culprit, version } = this.proposals[proposal].change;
    const agent = this.agents[culprit];
    await eventually(() => expect(offersOf(agent).at(-1)).toBe(version));
    this.scripts[culprit].finish(agent, applies ? 'apply' : REFUSAL);
    return 'done';
  }

  async connect({ agent: name, zone }) {
    this.scripts[name] = aScript({});
    const agent = new SimulatedAgent({
      url: this.opampUrl,
      token: this.enrollment.token,
      hostName: name,
      attributes: { zone },
      localConfig: aConfig(OWN_CONFIG),
      behaviour: this.scripts[name].behaviour,
    });
    onTestFinished(() => agent.vanish());
    this.agents[name] = agent;
    await agent.start();
    // Preflight and rollouts go by these, which reach Postgres a moment after the agent does.
    const reported = { healthy: true, build: expect.any(String) };
    await eventually(async () => {
      expect(await this.api.get(`/agents/${agent.id}`)).toMatchObject(reported);
    });
    return 'done';
  }

  notationOf(answer) {
    const { status, body } = answer;
    if (body.code) this.refusals.push(body.detail);
    const word = body.code ?? proposalIn(answer)?.state;
    return word ? `${status} ${word}` : `${status}`;
  }
}

function proposalIn({ body }) {
  return body.digest ? body : body.proposal;
}
