/** What went wrong, in a form that programs can rely on. The message is for people. */
export type ErrorCode =
  | 'bad-option'
  | 'bad-csv'
  | 'bad-data'
  | 'bad-cell'
  | 'ambiguous'
  | 'missing-column'
  | 'too-large'
  | 'wrong-task'
  | 'diverged'
  | 'bad-model'
  | 'newer-model'
  | 'aborted'
  | 'queue'
  | 'file';

/** Every failure that a caller's input can cause. */
export class NonetError extends Error {
  override readonly name = 'NonetError';
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/** A URL's user and password, wherever a user put it by mistake, are never printed. */
export function withoutPasswords(text: string): string {
  return text.replace(/:\/\/\S*@/g, '://***@');
}

/** A user's value as it appears in a message: quoted, short and on one line. */
export function quote(value: unknown): string {
  const text = withoutPasswords(String(value));
  return JSON.stringify(text.length > 60 ? `${text.slice(0, 57)}...` : text);
}

export function refuseOptions(options: object, names: readonly string[], why: string): void {
  const given = names.find((name) => options[name as keyof object] !== undefined);
  if (given) throw new NonetError('bad-option', `${given} cannot be used ${why}`);
}
