import { messageOf } from '../domain/errors.js';

/** Undoes things in reverse order. One step that fails does not keep the others from running. */
export class Teardown {
  private readonly steps: (() => unknown)[] = [];

  constructor(private readonly log: { warn(message: string): void }) {}

  add(step: () => unknown): void {
    this.steps.push(step);
  }

  async run(): Promise<void> {
    for (let step = this.steps.pop(); step; step = this.steps.pop()) {
      try {
        await step();
      } catch (error) {
        this.log.warn(`While stopping: ${messageOf(error)}`);
      }
    }
  }
}
