// Alertmanager's inhibit rules, from the causes that the checks and the other alerts declare.
import { CHECKS } from '../../src/checks/all.ts';
import { type Alert, WIDESPREAD } from './alert.ts';
import { ALERTS } from './pack.ts';

export interface InhibitRule {
  readonly source_matchers: readonly string[];
  readonly target_matchers: readonly string[];
  readonly equal: readonly string[];
}

/** The names of the alerts that hide this one. */
export function causesOf({ name, causedBy = [] }: Alert): string[] {
  const ids = CHECKS.filter(({ alert }) => alert.name === name).flatMap((check) => check.causedBy);
  const ofChecks = CHECKS.filter(({ id }) => ids.includes(id)).map(({ alert }) => alert.name);
  return [...new Set([...ofChecks, ...causedBy])].filter((cause) => cause !== name);
}

function anyOf(names: readonly string[]): string {
  if (names.length === 1) return `fault = "${names[0]}"`;
  return `fault =~ "KubeProxy(${names.map((name) => name.replace(/^KubeProxy/, '')).join('|')})"`;
}

/** Causes that hide the same alerts share their rules. */
function relations(): { causes: string[]; effects: string[]; equal: string[] }[] {
  const found = new Map<string, ReturnType<typeof relations>[number]>();
  for (const cause of ALERTS) {
    // A full IPv4 table says nothing about the IPv6 table.
    const labelsFor = (effect: Alert): string[] =>
      cause.per === 'ip_family' && effect.per === cause.per ? [cause.per] : [];
    const hidden = ALERTS.filter((effect) => causesOf(effect).includes(cause.name));
    for (const labels of new Set(hidden.map((effect) => labelsFor(effect).join()))) {
      const effects = hidden.filter((effect) => labelsFor(effect).join() === labels).map(({ name }) => name);
      const key = [...effects, labels].join();
      const equal = ['cluster', 'node', 'instance', ...(labels ? [labels] : [])];
      found.set(key, { causes: [...(found.get(key)?.causes ?? []), cause.name], effects, equal });
    }
  }
  return [...found.values()];
}

export function inhibitRules(): InhibitRule[] {
  return [
    {
      source_matchers: [`alertname = "${WIDESPREAD}"`],
      target_matchers: [`alertname != "${WIDESPREAD}"`, 'fault =~ "KubeProxy.+"'],
      equal: ['cluster', 'fault', 'severity'],
    },
    ...relations().flatMap(({ causes, effects, equal }) => [
      { source_matchers: [anyOf(causes), 'severity = "critical"'], target_matchers: [anyOf(effects)], equal },
      { source_matchers: [anyOf(causes)], target_matchers: [anyOf(effects), 'severity != "critical"'], equal },
    ]),
  ];
}

/** The example configuration with its inhibit rules, which stand last in it, written afresh. */
export function withInhibitRules(example: string): string {
  const [head] = example.split(/^inhibit_rules:$/m);
  const list = (matchers: readonly string[]): string => matchers.map((matcher) => `\n      - '${matcher}'`).join('');
  const rules = inhibitRules().map(
    (rule) =>
      `  - source_matchers:${list(rule.source_matchers)}\n` +
      `    target_matchers:${list(rule.target_matchers)}\n` +
      `    equal: [${rule.equal.join(', ')}]\n`,
  );
  return `${head}inhibit_rules:\n${rules.join('')}`;
}
