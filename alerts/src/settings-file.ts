// Reads an operator's settings file, and says plainly what is wrong with one.
import { Ajv, type ErrorObject } from 'ajv';
import { parseDocument } from 'yaml';
import { type Overrides, type Settings, SETTINGS_SCHEMA, withDefaults } from './settings.ts';

export class SettingsError extends Error {}

const validate = new Ajv({ allErrors: true, verbose: true }).compile<Overrides>(SETTINGS_SCHEMA);

/** Windows PowerShell writes UTF-16. */
function decode(bytes: Uint8Array): string {
  const encoding = bytes[0] === 0xff ? 'utf-16le' : bytes[0] === 0xfe ? 'utf-16be' : 'utf-8';
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes).replace(/\r\n?/g, '\n');
  } catch {
    throw new SettingsError('it is not UTF-8: save it in that encoding');
  }
}

/** A key with nothing after it, as when its entries are commented out, sets nothing. */
const skipEmpty = (_key: unknown, value: unknown): unknown => value ?? undefined;

function parse(text: string): unknown {
  const document = parseDocument(text, { merge: true, logLevel: 'error' });
  const [problem] = [...document.errors, ...document.warnings];
  if (problem?.code === 'MULTIPLE_DOCS') throw new SettingsError('it holds more than one YAML document');
  // After its first line, the message quotes the file.
  if (problem) throw new SettingsError(`it is not valid YAML: ${problem.message.replace(/:?\n.*/s, '')}`);
  try {
    return document.toJS({ reviver: skipEmpty }) ?? {};
  } catch (error) {
    throw new SettingsError(`it is not valid YAML: ${(error as Error).message}`);
  }
}

function explain({ keyword, instancePath, params, parentSchema, data, propertyName }: ErrorObject): string | undefined {
  const path = instancePath.slice(1).replaceAll('/', '.');
  if (keyword === 'propertyNames') return undefined;
  if (keyword === 'additionalProperties') {
    const key = String(params.additionalProperty);
    const known = Object.keys(parentSchema?.properties as object);
    const meant = known.find((name) => name.toLowerCase().endsWith(key.toLowerCase().replace(/[-_ ]/g, '')));
    const all = path === 'alerts' ? 'docs/reference/alerts.md lists the alerts' : `there are ${known.join(', ')}`;
    return `${path && `${path}.`}${key} is not a setting: ${meant ? `did you mean ${meant}?` : all}`;
  }
  const subject = propertyName === undefined ? path || 'the file' : `each key of ${path}`;
  return `${subject} must be ${String(parentSchema?.description)}, not ${JSON.stringify(data).slice(0, 80)}`;
}

export function readSettings(bytes: Uint8Array): Settings {
  const overrides = parse(decode(bytes));
  if (!validate(overrides)) {
    throw new SettingsError([...new Set(validate.errors?.flatMap((error) => explain(error) ?? []))].join('; '));
  }
  const settings = withDefaults(overrides);
  if (Object.hasOwn(settings.labels, settings.clusterLabel)) {
    throw new SettingsError(
      `labels.${settings.clusterLabel} is the cluster label: set it on the targets, or in Prometheus's external_labels`,
    );
  }
  const overwritten = settings.keepLabels.find((label) => Object.hasOwn(settings.labels, label));
  if (overwritten) throw new SettingsError(`labels.${overwritten} would overwrite the label that keepLabels keeps`);
  return settings;
}
