import { join } from 'node:path';

const SCHEMAS = join(import.meta.dirname, 'node_modules/@kubernetes-models/prometheus-operator/_schemas');

/** A view of a value that takes each field off `unread` when it is looked at. */
function watched(value: unknown, path: string, unread: Set<string>): unknown {
  if (typeof value !== 'object' || value === null) return value;
  const fields = Object.entries(value).map(([key, field]) => [key, watched(field, `${path}/${key}`, unread)] as const);
  for (const [key] of fields) unread.add(`${path}/${key}`);
  return new Proxy(Array.isArray(value) ? fields.map(([, field]) => field) : Object.fromEntries(fields), {
    get(target, key) {
      unread.delete(`${path}/${String(key)}`);
      return Reflect.get(target, key);
    },
  });
}

/** What the operator's schema has against an object. A field that the validator never looks at is not in the schema. */
export async function schemaProblems(object: { apiVersion: string; kind: string }): Promise<string[]> {
  const version = object.apiVersion.replace('monitoring.coreos.com/v', 'V');
  const { validate } = await import(join(SCHEMAS, `MonitoringCoreosCom${version}${object.kind}.js`));
  const unread = new Set<string>();
  validate(watched(object, '', unread));
  const errors: { instancePath: string; keyword: string }[] = validate.errors ?? [];
  return [
    ...errors.map(({ instancePath, keyword }) => `${instancePath}: ${keyword}`),
    ...[...unread].map((path) => `${path}: unknown field`),
  ];
}
