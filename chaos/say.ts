/** Progress, with the time of day, by which it can be laid beside the processes' logs. */
export function say(text) {
  console.error(`… ${clockOf(Date.now())} ${text}`);
}

export function clockOf(time) {
  return new Date(time).toISOString().slice(11, 23);
}
