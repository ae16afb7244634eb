// What processes use, as Linux tells it.
import { readFileSync } from 'node:fs';

const TICKS_PER_SECOND = 100;

export function residentBytes(pid) {
  return statusOf(pid, 'VmRSS');
}

/** The kernel keeps the highest, so no peak falls between two readings. */
export function peakResidentBytes(pid) {
  return statusOf(pid, 'VmHWM');
}

function statusOf(pid, field) {
  const status = readFileSync(`/proc/${pid}/status`, 'utf8');
  return Number(new RegExp(`^${field}:\\s+(\\d+) kB`, 'm').exec(status)[1]) * 1024;
}

/** Of these processes and all below them, those that have ended included. */
export function cpuSeconds(pids) {
  return pids.reduce((sum, pid) => sum + cpuSecondsOfTree(pid), 0);
}

function cpuSecondsOfTree(pid) {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    // After the name: utime, stime, cutime and cstime are the twelfth to fifteenth fields.
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    const ticks = fields.slice(11, 15).reduce((sum, field) => sum + Number(field), 0);
    const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').match(/\d+/g);
    return ticks / TICKS_PER_SECOND + cpuSeconds(children ?? []);
  } catch (error) {
    // It ended just now, and its parent has its time.
    if (error.code === 'ENOENT' || error.code === 'ESRCH') return 0;
    throw error;
  }
}
