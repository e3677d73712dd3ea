import { work } from './work.js';

export default {
  fetch: async ({ url }) => new Response(url.endsWith('/ready') ? '' : await work(2)),
};
