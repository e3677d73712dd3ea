import { work } from './work.js';

// nonet does a failed worker's share itself, so only counting shows that workers ran.
let workerResults = 0;
globalThis.Worker = class extends Worker {
  constructor(...args) {
    super(...args);
    this.addEventListener('message', ({ data }) => {
      if (Array.isArray(data)) workerResults++;
    });
  }
};

work(2)
  .catch((error) => `${error}`)
  .then((answers) =>
    fetch(`${new URLSearchParams(location.search).get('to')}`, {
      method: 'POST',
      mode: 'no-cors',
      body: JSON.stringify({ answers, workerResults }),
    }),
  );
