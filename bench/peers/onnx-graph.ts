/** Just enough protobuf to write a float32 ONNX model without Python. The numbers are those of onnx.proto. */

const MODEL = { irVersion: 1, graph: 7, opsetImport: 8 };
const OPSET = { version: 2 };
const GRAPH = { node: 1, name: 2, initializer: 5, input: 11, output: 12 };
const NODE = { input: 1, output: 2, opType: 4, attribute: 5 };
const ATTRIBUTE = { name: 1, float: 2, int: 3, ints: 8, type: 20 };
const ATTRIBUTE_TYPE = { float: 1, int: 2, ints: 7 };
const TENSOR = { dims: 1, dataType: 2, name: 8, rawData: 9 };
const VALUE_INFO = { name: 1, type: 2 };
const TYPE = { tensorType: 1 };
const TENSOR_TYPE = { elementType: 1, shape: 2 };
const SHAPE = { dimension: 1 };
const DIMENSION = { value: 1, parameter: 2 };
const WIRE_TYPE = { varint: 0, bytes: 2, fixed32: 5 };
const FLOAT32 = 1;
const IR_VERSION = 8;
const OPSET_VERSION = 17;

/** A string names a dimension that is only known at run time. */
type Shape = (number | string)[];
type Attribute = { float: number } | { int: number } | { ints: number[] };

const varint = (value: number): number[] => (value < 128 ? [value] : [(value & 127) | 128, ...varint(value >>> 7)]);
const tag = (field: number, wireType: number) => varint((field << 3) | wireType);
const rawBytes = (data: Float32Array) => new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
const intField = (field: number, value: number) => Buffer.from([...tag(field, WIRE_TYPE.varint), ...varint(value)]);

function floatField(field: number, value: number): Buffer {
  return Buffer.from([...tag(field, WIRE_TYPE.fixed32), ...rawBytes(Float32Array.of(value))]);
}

function bytesField(field: number, ...parts: (string | Uint8Array)[]): Buffer {
  const body = Buffer.concat(parts.map((part) => Buffer.from(part)));
  return Buffer.concat([Buffer.from([...tag(field, WIRE_TYPE.bytes), ...varint(body.length)]), body]);
}

function attributeValue(value: Attribute): Buffer[] {
  if ('float' in value)
    return [floatField(ATTRIBUTE.float, value.float), intField(ATTRIBUTE.type, ATTRIBUTE_TYPE.float)];
  if ('int' in value) return [intField(ATTRIBUTE.int, value.int), intField(ATTRIBUTE.type, ATTRIBUTE_TYPE.int)];
  return [...value.ints.map((int) => intField(ATTRIBUTE.ints, int)), intField(ATTRIBUTE.type, ATTRIBUTE_TYPE.ints)];
}

function valueInfo(field: number, name: string, shape?: Shape): Buffer {
  const dimension = (size: number | string) =>
    bytesField(
      SHAPE.dimension,
      typeof size === 'string' ? bytesField(DIMENSION.parameter, size) : intField(DIMENSION.value, size),
    );
  const shapeFields = shape ? [bytesField(TENSOR_TYPE.shape, ...shape.map(dimension))] : [];
  const type = bytesField(TYPE.tensorType, intField(TENSOR_TYPE.elementType, FLOAT32), ...shapeFields);
  return bytesField(field, bytesField(VALUE_INFO.name, name), bytesField(VALUE_INFO.type, type));
}

/** Each method that adds a value returns its name. */
export class OnnxGraph {
  private readonly fields: Buffer[] = [];

  input(name: string, shape: Shape): string {
    this.fields.push(valueInfo(GRAPH.input, name, shape));
    return name;
  }

  constant(data: Float32Array, shape: number[]): string {
    const name = this.freshName();
    const dims = shape.map((size) => intField(TENSOR.dims, size));
    this.fields.push(
      bytesField(
        GRAPH.initializer,
        ...dims,
        intField(TENSOR.dataType, FLOAT32),
        bytesField(TENSOR.name, name),
        bytesField(TENSOR.rawData, rawBytes(data)),
      ),
    );
    return name;
  }

  operation(type: string, inputs: string[], attributes: Record<string, Attribute> = {}): string {
    const name = this.freshName();
    const inputFields = inputs.map((input) => bytesField(NODE.input, input));
    const attributeFields = Object.entries(attributes).map(([key, value]) =>
      bytesField(NODE.attribute, bytesField(ATTRIBUTE.name, key), ...attributeValue(value)),
    );
    this.fields.push(
      bytesField(
        GRAPH.node,
        ...inputFields,
        bytesField(NODE.output, name),
        bytesField(NODE.opType, type),
        ...attributeFields,
      ),
    );
    return name;
  }

  toModel(output: string): Uint8Array {
    const graph = bytesField(
      MODEL.graph,
      ...this.fields,
      bytesField(GRAPH.name, 'graph'),
      valueInfo(GRAPH.output, output),
    );
    const opset = bytesField(MODEL.opsetImport, intField(OPSET.version, OPSET_VERSION));
    return new Uint8Array(Buffer.concat([intField(MODEL.irVersion, IR_VERSION), graph, opset]));
  }

  private freshName(): string {
    return `value${this.fields.length}`;
  }
}
