import type { Result, Task } from './task.js';

/** Runs one run's tasks somewhere. Since a task is a pure function, the place cannot change a result. */
export interface Executor {
  /**
   * Results are in the order of the tasks. `report` takes the fraction done, and throws to stop them.
   * Calls may overlap.
   */
  execute(tasks: readonly Task[], report: (fraction: number) => void): Promise<Result[]>;
  /** Lets go of threads, connections and data. */
  close(): void | Promise<void>;
}
