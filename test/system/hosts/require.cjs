const { readFileSync } = require('node:fs');

const models = [require('nonet'), require('nonet/runtime')].map(({ load }) => load(readFileSync('houses.nonet')));
console.log(JSON.stringify(models.map((model) => model.predict(JSON.parse(process.argv[2])))));
