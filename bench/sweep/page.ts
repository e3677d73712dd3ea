/** Times one call in a page of its own, on the files that were chosen there. */
import { CALLS, type CallName } from './calls.js';
import { type Form, Given } from './given.js';
import type { Timing } from './timed.js';

declare global {
  var timeCall: (call: CallName, form: Form) => Promise<Timing>;
}

globalThis.timeCall = async (call, form) => {
  const files = Array.from(document.querySelector('input')?.files ?? []);
  const [csv, model, answers] = await Promise.all(files.map(async (file) => new Uint8Array(await file.arrayBuffer())));
  return CALLS[call](new Given(csv, model, answers), form);
};
