import type { Executor } from '#api';

export const EXECUTORS: Record<Executor, { label: string; meaning: string }> = {
  manual: {
    label: 'By hand',
    meaning: 'Each wave lists whom to upgrade, and waits until they report the version.',
  },
  updater: {
    label: 'Packages',
    meaning: 'Tidegate’s supervisor or updater downloads, checks and installs it on each host.',
  },
  webhook: {
    label: 'Webhook',
    meaning: 'A signed call names each batch to your automation, such as Ansible or CI.',
  },
};
