// Gets, lists and watches in protobuf, as kube-proxy does: JSON takes more bytes, and more of the API server's CPU.
import { type ApiClient, ApiError, type Encoding, type Query, type StreamOptions } from './client.ts';
import { Pieces } from './pieces.ts';
import { decodeObject, ListParser, WatchParser } from './protobuf/framing.ts';
import { type Kind, STATUS } from './protobuf/kinds.ts';

export interface Resource<Item> {
  readonly kind: Kind<Item>;
  readonly path: string;
}

const encoding: Encoding = {
  mediaType: 'application/vnd.kubernetes.protobuf',
  decodeStatus: (body) => decodeObject(STATUS, body),
};

/** One object, or undefined if there is none of that name. */
export async function getObject<Item>(
  client: ApiClient,
  { kind, path }: Resource<Item>,
  signal: AbortSignal,
): Promise<Item | undefined> {
  const body = new Pieces();
  try {
    await client.stream(path, {}, { signal, encoding, onChunk: (chunk) => body.add(chunk) });
  } catch (error) {
    if (error instanceof ApiError && error.status === 404) return undefined;
    throw error;
  }
  return decodeObject(kind, body.join());
}

/** Hands over the items one by one, and returns the list's resource version. */
export async function listObjects<Item>(
  client: ApiClient,
  { kind, path }: Resource<Item>,
  query: Query,
  signal: AbortSignal,
  onItem: (item: Item) => void,
): Promise<string> {
  const parser = new ListParser(kind, onItem);
  await client.stream(path, query, { signal, encoding, gzip: true, onChunk: (chunk) => parser.write(chunk) });
  return parser.end();
}

/** Hands over the events until the server ends the watch. An error that it sends as an event is thrown. */
export function watchObjects<Item>(
  client: ApiClient,
  { kind, path }: Resource<Item>,
  query: Query,
  options: Pick<StreamOptions, 'signal' | 'silenceMs' | 'onOpen'>,
  onEvent: (type: string, object: Item) => void,
): Promise<void> {
  const parser = new WatchParser((type, object) => {
    if (type !== 'ERROR') return onEvent(type, decodeObject(kind, object));
    const { code, message = '' } = decodeObject(STATUS, object);
    throw new ApiError(code || 500, message);
  });
  return client.stream(
    path,
    { ...query, watch: 'true' },
    { ...options, encoding, onChunk: (data) => parser.write(data) },
  );
}
