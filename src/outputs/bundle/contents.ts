// Gathers the files of a bundle within its size limit.
import { formatDuration, MINUTE } from '../../lib/duration.ts';
import { printable } from '../../lib/text.ts';
import type { Listing } from '../../model/listing.ts';
import { gapFromError } from '../../model/reading.ts';
import { PackedText } from './packed-text.ts';
import { redact } from './redact.ts';

export interface Part {
  readonly path: string;
  /** One sentence, for the index. */
  readonly about: string;
  /** It is cut only when nothing else is left to cut. */
  readonly essential?: boolean;
  /** Throws `Unavailable` where it knows why there is nothing. What it wrote before an error is kept. */
  write(out: Listing): void | Promise<void>;
}

export interface BundleFile {
  readonly part: Part;
  readonly text: PackedText;
  readonly problems: string[];
  /** Why the node has no such thing, which is no failure. */
  absent?: string;
  cut: boolean;
}

const DEADLINE_MS = MINUTE;
const LONGEST_LINE = 2 ** 18;
const MOST_PROBLEMS = 4;
const TAR_BLOCK = 512;

/** A header, and the text in whole blocks. */
const sizeInTar = (bytes: number): number => TAR_BLOCK * (1 + Math.ceil(bytes / TAR_BLOCK));
const sentence = (text: string): string => printable(redact(text), 400);

export class Contents {
  readonly files: BundleFile[] = [];
  readonly #blockLength: number;

  constructor(readonly maxBytes: number) {
    this.#blockLength = Math.min(2 ** 16, maxBytes / 256);
  }

  /** A part that fails, hangs or has no room never stops another. */
  async add(part: Part): Promise<void> {
    const file: BundleFile = { part, text: new PackedText(), problems: [], cut: false };
    this.files.push(file);
    const controller = new AbortController();
    const { signal } = controller;
    let pending = '';
    const flush = (): void => {
      if (pending && !file.cut) file.text.add(pending);
      pending = '';
      this.makeRoom(0);
      if (file.cut) controller.abort();
    };
    const lacks = (why: string): void => {
      if (file.problems.length < MOST_PROBLEMS) file.problems.push(sentence(why));
      else file.problems[MOST_PROBLEMS] = 'More problems are not listed';
    };
    const line = (text: string): void => {
      signal.throwIfAborted();
      pending += `${printable(redact(text), LONGEST_LINE)}\n`;
      if (text.length > LONGEST_LINE) lacks('A very long line was shortened');
      if (pending.length >= this.#blockLength) flush();
    };

    const timer = setTimeout(() => controller.abort(), DEADLINE_MS);
    const aborted = new Promise((_, reject) => signal.addEventListener('abort', reject));
    try {
      await Promise.race([aborted, (async () => part.write({ signal, line, lacks }))()]);
    } catch (error) {
      const { state, why } = gapFromError(error);
      if (signal.aborted) {
        if (!file.cut) lacks(`Reading it took longer than ${formatDuration(DEADLINE_MS)}`);
      } else if (state === 'absent') file.absent = sentence(why);
      else lacks(state === 'denied' ? `${why}. It takes root and the NET_ADMIN capability` : why);
    } finally {
      clearTimeout(timer);
      flush();
    }
  }

  /** Shortens the largest files until the archive fits, with one more file of this size. Returns whether it had to. */
  makeRoom(extraBytes: number): boolean {
    for (let hadTo = false; ; hadTo = true) {
      const held = this.files.filter(({ text }) => text.bytes > 0);
      const total = held.reduce((sum, { text }) => sum + sizeInTar(text.bytes), sizeInTar(extraBytes) + 2 * TAR_BLOCK);
      if (total <= this.maxBytes) return hadTo;
      const [largest] = held.toSorted(
        (a, b) => Number(a.part.essential ?? false) - Number(b.part.essential ?? false) || b.text.bytes - a.text.bytes,
      );
      if (!largest) throw new RangeError('--bundle.max-size leaves no room for the index');
      largest.text.dropLastBlock();
      largest.cut = true;
    }
  }
}
