/** Takes the text of one file of a bundle. */
export interface Listing {
  /** Aborts at the file's deadline, and when the file has no room left. */
  readonly signal: AbortSignal;
  /** Throws once the signal has aborted. */
  line(text: string): void;
  /** Tells the index of something that the file lacks. */
  lacks(why: string): void;
}
