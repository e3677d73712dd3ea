// Cuts tasks into batches, each named by its content. The same tasks give the same names in a later process.
import type { Work } from '../core/work.js';
import { type PackedTask, pack, packTask } from '../run/parcel.js';
import { costOf, sharedParts, type Task } from '../run/task.js';
import { encode, hashOf } from './bytes.js';

/** Small tasks travel together until they cost this much, which dwarfs a trip through the queue. */
const COST_PER_BATCH = 5e8;
const MOST_TASKS = 256;

/** A batch as a worker reads it. Each part comes after those inside it. */
export interface PackedBatch {
  parts: string[];
  tasks: PackedTask[];
}

export interface Batch {
  name: string;
  tasks: number;
  /** By name, the bytes of its parts and then its own. They are made when asked for, so data is not held twice. */
  contents: Map<string, () => Buffer>;
}

function* groupsOf(tasks: readonly Task[]): Generator<readonly Task[]> {
  for (let [first, end, cost] = [0, 1, 0]; end <= tasks.length; end++) {
    cost += costOf(tasks[end - 1]);
    if (cost < COST_PER_BATCH && end - first < MOST_TASKS && end < tasks.length) continue;
    yield tasks.slice(first, end);
    [first, cost] = [end, 0];
  }
}

/** `names` remembers the parts from one call to the next. */
export function* batchesOf(tasks: readonly Task[], names: WeakMap<object, string>): Work<Batch[]> {
  const batches: Batch[] = [];
  for (const group of groupsOf(tasks)) {
    const contents: Batch['contents'] = new Map();
    const packed: (() => PackedTask)[] = [];
    for (const task of group) {
      // A worker has only this batch's parts, so another task's must travel whole.
      const own = sharedParts(task);
      const nameOf = (part: object): string | undefined =>
        names.has(part) && own.includes(part) ? names.get(part) : undefined;
      for (const part of own) {
        const bytes = (): Buffer => encode(pack(part, (inner) => (inner === part ? undefined : nameOf(inner))));
        const name = names.get(part) ?? hashOf(bytes());
        names.set(part, name);
        if (contents.has(name)) continue;
        contents.set(name, bytes);
        yield 0;
      }
      packed.push(() => packTask(task, nameOf));
    }
    const parts = [...contents.keys()];
    const bytes = (): Buffer => encode({ parts, tasks: packed.map((make) => make()) });
    const name = hashOf(bytes());
    batches.push({ name, tasks: group.length, contents: contents.set(name, bytes) });
  }
  return batches;
}
