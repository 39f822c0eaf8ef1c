// Encodes as the API server does. test/lab/protobuf.test.ts checks the reader against the real one.
import { BinaryWriter, WireType } from '@bufbuild/protobuf/wire';

/** Field numbers by name. A message's are followed by its own fields. */
interface Schema {
  [name: string]: number | [number, Schema | 'map' | 'time'];
}

const named: Schema = { name: 1 };
const metadata: Schema[string] = [
  1,
  {
    name: 1,
    namespace: 3,
    uid: 5,
    resourceVersion: 6,
    deletionTimestamp: [9, 'time'],
    labels: [11, 'map'],
    annotations: [12, 'map'],
    finalizers: 14,
  },
];
const serviceSpec: Schema = {
  ports: [1, { name: 1, protocol: 2, port: 3, nodePort: 5 }],
  clusterIP: 3,
  type: 4,
  externalIPs: 5,
  sessionAffinity: 7,
  externalTrafficPolicy: 11,
  clusterIPs: 18,
  ipFamilies: 19,
};
const endpoint: Schema = {
  addresses: 1,
  conditions: [2, { ready: 1, serving: 2, terminating: 3 }],
  nodeName: 6,
  hints: [8, { forZones: [1, named], forNodes: [2, named] }],
};
const SCHEMAS: Record<string, Schema> = {
  Service: { metadata, spec: [2, serviceSpec], status: [3, { loadBalancer: [1, { ingress: [1, { ip: 1 }] }] }] },
  EndpointSlice: { metadata, endpoints: [2, endpoint], ports: [3, { name: 1, protocol: 2, port: 3 }], addressType: 4 },
  Node: { metadata, spec: [2, { podCIDRs: 7 }], status: [3, { addresses: [5, { type: 1, address: 2 }] }] },
  Status: { status: 2, message: 3, reason: 4, code: 6 },
};

function encode(schema: Schema, object: object): Uint8Array {
  const writer = new BinaryWriter();
  for (const [name, field] of Object.entries(schema)) {
    const [number, inner] = typeof field === 'number' ? [field] : field;
    const held = (object as Record<string, any>)[name];
    const values =
      inner === 'map' ? Object.entries(held ?? {}).map(([key, value]) => ({ key, value })) : [held ?? []].flat();
    for (const value of values) {
      if (typeof value === 'number' || typeof value === 'boolean') {
        writer.tag(number, WireType.Varint).int32(Number(value));
        continue;
      }
      writer.tag(number, WireType.LengthDelimited);
      if (inner === 'time') writer.bytes(encode({ seconds: 1 }, { seconds: Math.floor(Date.parse(value) / 1000) }));
      else if (inner) writer.bytes(encode(inner === 'map' ? { key: 1, value: 2 } : inner, value));
      else writer.bytes(Buffer.from(value));
    }
  }
  return writer.finish();
}

function envelope(kind: string, raw: Uint8Array): Buffer {
  const schema: Schema = { typeMeta: [1, { kind: 2 }], raw: 2, contentEncoding: 3, contentType: 4 };
  const body = encode(schema, { typeMeta: { kind }, raw, contentEncoding: '', contentType: '' });
  return Buffer.concat([Buffer.from('k8s\0'), body]);
}

export const encodeObject = (kind: string, object: object) => envelope(kind, encode(SCHEMAS[kind]!, object));

export function encodeList(kind: string, resourceVersion: string, items: object[]): Buffer {
  const schema: Schema = { metadata: [1, { resourceVersion: 2 }], items: [2, SCHEMAS[kind]!] };
  return envelope(`${kind}List`, encode(schema, { metadata: { resourceVersion }, items }));
}

export function encodeEvent(kind: string, { type, object }: { type: string; object: object }): Buffer {
  const raw = encodeObject(type === 'ERROR' ? 'Status' : kind, object);
  const event = encode({ type: 1, object: [2, { raw: 1 }] }, { type, object: { raw } });
  const length = Buffer.alloc(4);
  length.writeUInt32BE(event.length);
  return Buffer.concat([length, event]);
}
