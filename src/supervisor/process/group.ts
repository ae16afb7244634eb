import { hasCode } from '../../system/files.js';

/** Each child leads a process group, so that this reaches an agent behind a wrapper script too. */
export function signalGroup(leader: number, name: NodeJS.Signals): void {
  try {
    process.kill(-leader, name);
  } catch (error) {
    // macOS answers EPERM for a group in which only zombies are left.
    if (!hasCode(error, 'ESRCH', 'EPERM')) throw error;
  }
}
