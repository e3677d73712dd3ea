// `nonet/formats`: models to and from other formats.
export { type Exported, exportModel } from './formats/export.js';
export { importOnnx } from './formats/import.js';
export type { OnnxFile } from './formats/onnx-file.js';
export type { ExportOptions, Format, ImportOptions } from './formats/options.js';
