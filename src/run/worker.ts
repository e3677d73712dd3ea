// What a worker runs. The build turns it into text, which thread.ts starts.
import { type Message, unpack, unpackTask } from './parcel.js';
import { Runner, type Task } from './task.js';

/** Milliseconds between reports of progress. */
const REPORT_EVERY = 50;

const port = (globalThis.process?.getBuiltinModule?.('node:worker_threads').parentPort ??
  self) as unknown as MessagePort;
const parts = new Map<string, unknown>();
const tasks: Task[] = [];
const runner = new Runner();

function performTasks(): void {
  const work = runner.perform(tasks.splice(0));
  for (let due = performance.now() + REPORT_EVERY; ; ) {
    const { done, value } = work.next();
    if (!done && performance.now() < due) continue;
    port.postMessage(value);
    if (done) return;
    due = performance.now() + REPORT_EVERY;
  }
}

port.addEventListener('message', ({ data }: MessageEvent<Message>) => {
  if (data === 'start') performTasks();
  else if (data === 'forget') parts.clear();
  else if ('name' in data) parts.set(data.name, unpack(data.packed, parts));
  else tasks.push(unpackTask(data, parts));
});
