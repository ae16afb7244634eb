import http from 'node:http';
import https from 'node:https';
import { messageOf } from '../../domain/errors.js';

const ANSWER_MS = 3000;
const WATCH_EVERY_MS = 2000;
const FAILURES_TO_COUNT = 3;

/** Nothing if the URL answers with a 2xx status. Otherwise what is wrong, without the address. */
export function faultAt(url: string, ca: string | undefined): Promise<string | undefined> {
  const { get } = url.startsWith('https:') ? https : http;
  return new Promise((resolve) => {
    const options = { agent: false, ca, signal: AbortSignal.timeout(ANSWER_MS) };
    get(url, options, (response) => {
      const status = response.statusCode ?? 0;
      resolve(status >= 200 && status < 300 ? undefined : `answers with status ${status}`);
      response.destroy();
    }).on('error', (error: NodeJS.ErrnoException) => {
      const cause = error.name === 'AbortError' ? 'timed out' : (error.code ?? messageOf(error));
      resolve(`does not answer (${cause})`);
    });
  });
}

/** Tells of each good answer, and of each fault that has lasted. Returns how to end the watch. */
export function watchHealth(
  url: string,
  ca: string | undefined,
  tell: (fault: string | undefined) => void,
): () => void {
  let failures = 0;
  let isOver = false;
  const timer = setTimeout(() => void check(), WATCH_EVERY_MS);

  async function check(): Promise<void> {
    const fault = await faultAt(url, ca);
    if (isOver) return;
    failures = fault === undefined ? 0 : failures + 1;
    if (failures === 0 || failures >= FAILURES_TO_COUNT) tell(fault);
    timer.refresh();
  }

  return () => {
    isOver = true;
    clearTimeout(timer);
  };
}
