/** The supervisor's own lines, as opposed to its agent's output. */
export type Log = Record<'step' | 'done' | 'warn' | 'failed', (text: string) => void>;
