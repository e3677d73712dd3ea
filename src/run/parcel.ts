// Tasks on their way to another thread or machine. What they share travels once, and is the same object on arrival.
import { bytesOf, holdsTooMuch, isJob, sharedParts, type Task } from './task.js';

/** A copy of plain data in which `swap` has replaced some objects. */
function swapped(value: unknown, swap: (inner: object) => unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  const other = swap(value);
  if (other) return other;
  if (ArrayBuffer.isView(value)) return value;
  if (Array.isArray(value)) return value.map((inner) => swapped(inner, swap));
  const copy: Record<string, unknown> = {};
  for (const key in value) copy[key] = swapped(value[key as keyof object], swap);
  return copy;
}

/** `nameOf` gives the names of the parts that went before. A view is cut out, or its whole buffer would travel. */
export function pack(value: object, nameOf: (part: object) => string | undefined): unknown {
  return swapped(value, (inner) => {
    const part = nameOf(inner);
    if (part) return { part };
    const isView = ArrayBuffer.isView(inner) && inner.byteLength < inner.buffer.byteLength;
    return isView && (inner as Uint32Array).slice();
  });
}

export function unpack(packed: unknown, parts: ReadonlyMap<string, unknown>): unknown {
  return swapped(packed, (inner) => 'part' in inner && parts.get(inner.part as string));
}

export interface PackedTask {
  task: unknown;
  holdsOutStopOn: boolean;
}

export function packTask(task: Task, nameOf: (part: object) => string | undefined): PackedTask {
  const holdsOutStopOn = isJob(task) && task.heldOut === task.stopOn;
  return { task: pack(holdsOutStopOn ? { ...task, heldOut: undefined } : task, nameOf), holdsOutStopOn };
}

export function unpackTask({ task: packed, holdsOutStopOn }: PackedTask, parts: ReadonlyMap<string, unknown>): Task {
  const task = unpack(packed, parts) as Task;
  return holdsOutStopOn && isJob(task) ? { ...task, heldOut: task.stopOn } : task;
}

/** What a worker is sent: a part to keep, word to forget them all, a task to line up, or word to do those lined up. */
export type Message = { name: string; packed: unknown } | 'forget' | PackedTask | 'start';

/** Remembers what one worker holds. */
export class Sender {
  private names = new WeakMap<object, string>();
  private count = 0;
  private bytes = 0;

  *messagesFor(tasks: readonly Task[]): Generator<Message> {
    const nameOf = (part: object): string | undefined => this.names.get(part);
    for (const task of tasks) {
      if (holdsTooMuch(this.bytes, task)) {
        [this.names, this.bytes] = [new WeakMap(), 0];
        yield 'forget';
      }
      for (const part of sharedParts(task)) {
        if (nameOf(part)) continue;
        const message = { name: String(this.count++), packed: pack(part, nameOf) };
        this.names.set(part, message.name);
        this.bytes += bytesOf(part);
        yield message;
      }
      yield packTask(task, nameOf);
    }
    yield 'start';
  }
}
