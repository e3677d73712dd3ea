import { importOnnx } from 'nonet/formats';
import { expect, it } from 'vitest';
import { workspace } from '../support/cli.js';
import { mlp } from '../support/onnx.js';
import { run } from '../support/package.js';

const { folder, write } = workspace();

const SCRIPT = `
import json, numpy
from safetensors import safe_open
with safe_open("model.nonet", "numpy") as file:
    model = json.loads(file.metadata()["nonet_model"])
    tensors = {name: file.get_tensor(name) for name in file.keys()}
hidden = numpy.tanh(numpy.array([3, 40]) @ tensors["nets.0.0.weight"][0] + tensors["nets.0.0.bias"][0])
answer = hidden @ tensors["nets.0.1.weight"][0] + tensors["nets.0.1.bias"][0]
print(json.dumps([model["description"]["targets"], sum(tensor.size for tensor in tensors.values()), answer[0]]))
`;

it("opens in Python's safetensors, with weights that give the model's answer", async () => {
  const model = await importOnnx([mlp([2, 5, 1], 'Tanh')], { target: 'price' });
  write('model.nonet', model.save());
  const printed = run(process.env.PYTHON ?? 'python3', ['-c', SCRIPT], folder);
  expect(JSON.parse(printed)).toEqual([['price'], model.info.parameters, expect.closeTo(model.predict([3, 40]), 4)]);
});
