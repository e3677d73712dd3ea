// ONNX files laid out as PyTorch and skl2onnx lay theirs out.
import { create, toBinary } from '@bufbuild/protobuf';
import {
  AttributeProto_AttributeType as Attribute,
  TensorProto_DataType as DataType,
  ModelProtoSchema,
} from 'onnx-buf';
import { generator, times } from './tables.js';

const ML = ['Scaler', 'ZipMap', 'ArrayFeatureExtractor'];
const utf8 = (text) => new TextEncoder().encode(text);
const ATTRIBUTES = { i: BigInt, f: Number, floats: (values) => values, strings: (texts) => texts.map(utf8) };
const TYPES = { i: Attribute.INT, f: Attribute.FLOAT, floats: Attribute.FLOATS, strings: Attribute.STRINGS };

export const floats = (values, dims = [values.length]) => ({
  dataType: DataType.FLOAT,
  dims: dims.map(BigInt),
  rawData: new Uint8Array(Float32Array.from(values).buffer),
});
export const integers = (values) => ({
  dataType: DataType.INT64,
  dims: [BigInt(values.length)],
  int64Data: values.map(BigInt),
});
export const strings = (texts) => ({
  dataType: DataType.STRING,
  dims: [BigInt(texts.length)],
  stringData: texts.map(utf8),
});

/**
 * A step is [operator, inputs, attributes, output]. An input is a name or a tensor, and '.' is the step before.
 * An attribute is { kind: value }. `inputs` has each one's shape after the batch.
 */
export function onnxFile(inputs, steps, outputs = undefined) {
  const initializer = [];
  let last = Object.keys(inputs)[0];
  const node = steps.map(([opType, sources = ['.'], attributes = {}, output = undefined], index) => {
    const input = sources.map((source) => {
      if (typeof source === 'string') return source === '.' ? last : source;
      initializer.push({ ...source, name: `tensor ${initializer.length}` });
      return initializer.at(-1).name;
    });
    last = output ?? `value ${index}`;
    const attribute = Object.entries(attributes).map(([name, given]) => {
      const [[kind, value]] = Object.entries(given);
      return { name, type: TYPES[kind], [kind]: ATTRIBUTES[kind](value) };
    });
    return { opType, domain: ML.includes(opType) ? 'ai.onnx.ml' : '', input, output: [last], attribute };
  });
  const input = Object.entries(inputs).map(([name, sides]) => {
    const dim = [
      { value: { case: 'dimParam', value: 'n' } },
      ...sides.map((side) => ({ value: { case: 'dimValue', value: BigInt(side) } })),
    ];
    return { name, type: { value: { case: 'tensorType', value: { elemType: DataType.FLOAT, shape: { dim } } } } };
  });
  const graph = { node, initializer, input, output: (outputs ?? [last]).map((name) => ({ name })) };
  const opsetImport = [{ version: 17n }, { domain: 'ai.onnx.ml', version: 1n }];
  return toBinary(ModelProtoSchema, create(ModelProtoSchema, { irVersion: 8n, opsetImport, graph }));
}

/** Random layers: PyTorch's Gemm with transposed weights, or scikit-learn's MatMul and Add. */
export function layers(sizes, activation = 'Relu', style = 'Gemm', seed = 1) {
  const { normal } = generator(seed);
  return sizes.slice(1).flatMap((units, index) => {
    const inputs = sizes[index];
    const [weights, biases] = [times(inputs * units, () => normal() / Math.sqrt(inputs)), times(units, normal)];
    const layer =
      style === 'Gemm'
        ? [['Gemm', ['.', floats(weights, [units, inputs]), floats(biases)], { transB: { i: 1 } }]]
        : [
            ['MatMul', ['.', floats(weights, [inputs, units])]],
            ['Add', ['.', floats(biases, [1, units])]],
          ];
    return index > 0 && activation ? [[activation], ...layer] : layer;
  });
}

export const mlp = (sizes, activation = 'Relu', seed = 1) =>
  onnxFile({ x: [sizes[0]] }, layers(sizes, activation, 'Gemm', seed));
