type End = 'released' | 'timed out' | 'gave up';

/** Callers that wait for one event. Unlike a race with a shared promise, it holds nothing for one that has left. */
export class WaitingRoom {
  readonly #waiting = new Set<(end: End) => void>();

  wait(ms: number, onGivingUp?: (cancel: () => void) => void): Promise<End> {
    return new Promise((resolve) => {
      const leave = (end: End): void => {
        clearTimeout(timer);
        this.#waiting.delete(leave);
        resolve(end);
      };
      const timer = setTimeout(leave, ms, 'timed out');
      this.#waiting.add(leave);
      onGivingUp?.(() => leave('gave up'));
    });
  }

  release(): void {
    for (const leave of this.#waiting) leave('released');
  }
}
