const NEWLINE = 10;
export const MAX_LINE_BYTES = 64 * 1024;

/** Cuts a stream into lines. Each is a string of its own, so keeping a part of one does not keep its whole chunk. */
export class LineSplitter {
  #carried = '';

  constructor(
    private readonly origin: string,
    private readonly onLine: (line: string) => void,
  ) {}

  write(chunk: Buffer): void {
    for (let start = 0; start < chunk.length;) {
      const newline = chunk.indexOf(NEWLINE, start);
      const end = newline < 0 ? chunk.length : newline;
      if (this.#carried.length + end - start > MAX_LINE_BYTES) {
        throw new RangeError(`${this.origin} has a line longer than ${MAX_LINE_BYTES} bytes`);
      }
      const line = this.#carried + chunk.toString('latin1', start, end);
      this.#carried = newline < 0 ? line : '';
      if (newline >= 0) this.onLine(line);
      start = end + 1;
    }
  }

  end(): void {
    if (this.#carried !== '') throw new RangeError(`${this.origin} is cut short`);
  }
}
