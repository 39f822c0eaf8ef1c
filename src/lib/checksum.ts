import { crc32 } from 'node:zlib';

/** A small number that stands for a value, to see later whether it has changed. */
export const checksum = (value: unknown, seed = 0): number => crc32(JSON.stringify(value), seed);
