import { Option, type Command } from 'commander';
import type { ChannelView, DeliveryView } from '../api/views/notification.js';
import { counted } from '../domain/text.js';
import { path, type Page } from './client.js';
import { connect } from './connect.js';
import { Failure } from './errors.js';
import { hint } from './hint.js';
import { changeCommand, listCommand, readCommand } from './options.js';
import type { ChangeOptions, ListOptions, ReadOptions } from './options.js';
import { presentList, printJson, shortTime } from './output.js';
import { say } from './say.js';

interface DeliveryFilters extends ListOptions {
  channel?: string;
  event?: string;
  state?: string;
}

const STATES: DeliveryView['state'][] = ['pending', 'delivered', 'failed'];

export function addNotificationCommands(program: Command): void {
  const notifications = program
    .command('notifications')
    .description('Test the channels in the settings, and follow what is sent to them.');

  readCommand(notifications, 'channels', 'List the channels.').action(listChannels);
  changeCommand(
    notifications,
    'test <channel>',
    'Send a test message. Exits 1 unless it is delivered.',
  ).action(test);
  listCommand(notifications, 'deliveries', 'List the deliveries of the last 30 days, newest first.')
    .option('--channel <channel>', 'only those to this channel')
    .option('--event <event>', 'only those of this event, such as rollout.failed')
    .addOption(new Option('--state <state>', 'only those in this state').choices(STATES))
    .action(listDeliveries);
  changeCommand(
    notifications,
    'retry <delivery>',
    'Try a failed delivery again. Exits 1 unless it is delivered.',
  ).action(retry);
}

async function listChannels(options: ReadOptions): Promise<void> {
  const api = await connect();
  const page = await api.get<Page<ChannelView>>('/notifications/channels');
  presentList(options, page, 'channels', {
    NAME: (channel) => channel.name,
    TYPE: (channel) => channel.type,
    EVENTS: (channel) => channel.events.join(', ') || 'all',
    'MIN SEVERITY': (channel) => channel.minSeverity,
    PENDING: (channel) => channel.pending,
    FAILED: (channel) => channel.failed,
    'LAST DELIVERED': (channel) => shortTime(channel.lastDeliveredAt) ?? 'never',
  });
  if (page.total === 0 && !options.json) {
    say.next("add one under notifications.channels in the server's settings");
  }
}

async function listDeliveries(options: DeliveryFilters): Promise<void> {
  const { channel, event, state, limit } = options;
  const api = await connect();
  const query = { channel, event, state };
  const page = await api.list<DeliveryView>('/notifications/deliveries', query, limit);
  presentList(options, page, 'deliveries', {
    ID: (delivery) => delivery.id,
    CREATED: (delivery) => shortTime(delivery.createdAt),
    CHANNEL: (delivery) => delivery.channel,
    EVENT: (delivery) => delivery.event,
    STATE: (delivery) => delivery.state,
    ATTEMPTS: (delivery) => delivery.attempts,
    TITLE: (delivery) => delivery.title,
    ERROR: (delivery) => delivery.error,
  });
}

async function test(channel: string, options: ChangeOptions): Promise<void> {
  const action = path`/notifications/channels/${channel}/actions/test`;
  await attempt(action, options, `sending a test message to ${channel}`);
}

async function retry(id: string, options: ChangeOptions): Promise<void> {
  const action = path`/notifications/deliveries/${id}/actions/retry`;
  await attempt(action, options, `trying delivery ${id} again`);
}

async function attempt(action: string, options: ChangeOptions, step: string): Promise<void> {
  const api = await connect();
  say.step(step);
  const delivery = await api.post<DeliveryView>(action, { reason: options.reason });
  if (options.json) printJson(delivery);
  if (delivery.state !== 'delivered') throw notDelivered(delivery);
  say.done(`delivered to ${delivery.channel}, which answered ${delivery.status}`);
}

function notDelivered({ id, channel, state, attempts, error }: DeliveryView): Failure {
  const log = hint(`notifications deliveries --channel ${channel}`);
  if (state === 'failed') {
    return new Failure(`Delivery ${id} to ${channel} failed. ${error}`, [
      `once that is put right, run "${hint(`notifications retry ${id}`)}"`,
    ]);
  }
  if (attempts === 0) {
    return new Failure(`Delivery ${id} to ${channel} has not been tried yet.`, [
      `check that a worker runs, and follow it with "${log}"`,
    ]);
  }
  const tries = counted(attempts, 'attempt');
  return new Failure(`Delivery ${id} has not reached ${channel} after ${tries}. ${error}`, [
    `Tidegate keeps trying for a day; follow it with "${log}"`,
  ]);
}
