export function number(value: number): string {
  return value.toLocaleString('en-US');
}

export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${number(count)} ${count === 1 ? noun : plural}`;
}

/** `waiting_approval` becomes `Waiting approval`. */
export function words(code: string): string {
  const text = code.replaceAll('_', ' ');
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** The end of an id is its random part, which tells it from its neighbours. */
export function shortId(id: string): string {
  return id.slice(-6);
}

/** Such as `1:05` or `2:00:00`. */
export function clock(ms: number): string {
  const seconds = Math.ceil(ms / 1000);
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  const twoDigits = (part: number): string => String(part).padStart(2, '0');
  const head = hours > 0 ? `${hours}:${twoDigits(minutes)}` : minutes;
  return `${head}:${twoDigits(seconds % 60)}`;
}

export function sum(counts: number[]): number {
  return counts.reduce((total, count) => total + count, 0);
}

export function isSame(left: unknown, right: unknown): boolean {
  return JSON.stringify(left) === JSON.stringify(right);
}

/** For a sentence of the server's, so that ids read as they do elsewhere on the page. */
export function withShortIds(text: string): string {
  return text.replace(/\b[0-7][\dA-HJKMNP-TV-Z]{25}\b/g, shortId);
}
