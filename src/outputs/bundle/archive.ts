import { Readable, type Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { pack } from 'tar-stream';

export interface Entry {
  readonly name: string;
  readonly size: number;
  readonly chunks: Iterable<Buffer>;
}

/** Streams a .tar.gz, no faster than the output takes it. */
export async function writeArchive(entries: readonly Entry[], mtime: Date, output: Writable): Promise<void> {
  const tar = pack();
  async function fill(): Promise<void> {
    for (const { name, size, chunks } of entries) {
      // tar-stream's streams work with Node's, but their types do not say so.
      await pipeline(chunks, tar.entry({ name, size, mtime }) as unknown as Writable);
    }
    tar.finalize();
  }
  await Promise.all([pipeline(Readable.from(tar, { objectMode: false }), createGzip(), output), fill()]);
}
