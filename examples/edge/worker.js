// Answers /?rooms=4&area=120&age=30&city=Leeds with a price, on Cloudflare Workers or Deno.
// Write the model beside this file first: nonet export small.nonet --out houses.js
import { NonetError } from 'nonet/runtime';
import model from './houses.js';

export default {
  fetch(request) {
    const house = Object.fromEntries(new URL(request.url).searchParams);
    try {
      return Response.json({ price: model.predict(house), ...model.interval(house, 0.9) });
    } catch (error) {
      if (!(error instanceof NonetError)) throw error;
      return Response.json({ error: error.message }, { status: 400 });
    }
  },
};
