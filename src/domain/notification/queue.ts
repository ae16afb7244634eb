/** Activities that wait for other people's servers have slots of their own, apart from rollouts. */
export function outboundQueueOf(taskQueue: string): string {
  return `${taskQueue}-outbound`;
}
