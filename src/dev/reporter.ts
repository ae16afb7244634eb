/** Where `tidegate dev` tells what it does, a line at a time. */
export interface Reporter {
  step: (line: string) => void;
  done: (line: string) => void;
  warn: (line: string) => void;
}
