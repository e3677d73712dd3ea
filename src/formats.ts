// `nonet/formats`: models to and from other formats.
export { type Exported, exportModel } from './formats/export.js';
export type { ExportOptions, Format } from './formats/options.js';
