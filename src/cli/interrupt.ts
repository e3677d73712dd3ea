const controller = new AbortController();

/** Aborts on Ctrl-C, so that work can stop and clean up. */
export const interrupted: AbortSignal = controller.signal;

/** A second signal ends the process at once. */
export function listenForInterrupts(): void {
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => controller.abort());
}
