// Netlink exchanges with a real kernel, to be played back where there is none.
import { constants } from 'node:os';
import { systemError } from '../../../src/io/kernel/libc.ts';
import { Attribute } from '../../../src/lib/netlink-attributes.ts';
import type { NetlinkRequest } from '../../../src/io/kernel/netlink/messages.ts';
import type { Transport } from '../../../src/io/kernel/rules/nftables.ts';

/** The payloads that answered each request, in base64. A request that had no answer is left out. */
export type Recording = Record<string, string[]>;

export function recordingKey({ type, dump, payload }: NetlinkRequest): string {
  return `${type} ${dump ? 'dump' : 'get'} ${payload.toString('base64')}`;
}

export function playBack(recording: Recording): Transport {
  return async (request, _signal, onMessage) => {
    const answers = recording[recordingKey(request)];
    if (!answers && !request.dump) throw systemError(request.what, constants.errno.ENOENT);
    for (const answer of answers ?? []) if (onMessage(new Attribute(Buffer.from(answer, 'base64'))) === 'stop') break;
  };
}

type Answer = { key: string; index: number };

export function answersIn(recording: Recording): Answer[] {
  return Object.entries(recording).flatMap(([key, list]) => list.map((_, index) => ({ key, index })));
}

/** A copy with one answer changed. */
export function alter(recording: Recording, { key, index }: Answer, change: (bytes: Buffer) => Buffer): Recording {
  const bytes = change(Buffer.from(recording[key]![index]!, 'base64'));
  return { ...recording, [key]: recording[key]!.with(index, bytes.toString('base64')) };
}
