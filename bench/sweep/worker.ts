/** Times one call in a process of its own. */
import { readFileSync } from 'node:fs';
import { CALLS, type CallName } from './calls.js';
import { type Form, Given } from './given.js';

const [call, form, ...paths] = process.argv.slice(2);
const [csv, model, answers] = paths.map((path) => readFileSync(path));
console.log(JSON.stringify(await CALLS[call as CallName](new Given(csv, model, answers), form as Form)));
