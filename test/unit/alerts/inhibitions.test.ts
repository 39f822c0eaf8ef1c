import { expect, it } from 'vitest';
import { type InhibitRule, inhibitRules } from '../../../alerts/src/inhibitions.ts';
import { ALERTS } from '../../../alerts/src/pack.ts';

type Labels = Record<string, string>;

const matches = (matchers: InhibitRule['sourceMatch'], labels: Labels): boolean =>
  matchers.every(
    ({ name, matchType, value }) => new RegExp(`^(${value})$`).test(labels[name] ?? '') === (matchType !== '!='),
  );

const RULES = inhibitRules('cluster');
const hides = (source: Labels, target: Labels): boolean =>
  RULES.some((rule) => matches(rule.sourceMatch, source) && matches(rule.targetMatch, target));

function labelsOf(short: string): Labels {
  const { name, severity } = ALERTS.find((alert) => alert.name === `KubeProxy${short}`)!;
  return { alertname: name, fault: name, severity };
}

// Operators' routes rely on these.
it.each([
  [
    'ConntrackTableFull NeighbourTableFull AddressCaptured',
    'NotResponding APIUnreachable DataplaneDrift MissingChanges ExporterDown ExporterBlind CheckUndecided',
  ],
  ['ConntrackTableFull', 'ConntrackFillingUp ConntrackWillFill ConntrackInsertsFailing'],
  ['ConntrackFillingUp', 'ConntrackWillFill'],
  ['NeighbourTableFull', 'NeighbourTableFillingUp'],
  ['IPSetFull', 'IPSetFillingUp'],
  ['NotResponding', 'SyncFailing SyncStale APIUnreachable Restarting SyncSlow ProgrammingSlow CheckUndecided'],
  ['SyncFailing IPSetWrongType APIUnreachable', 'SyncStale SyncSlow ProgrammingSlow CheckUndecided'],
  ['IPSetWrongType', 'RulesMissing'],
  ['SyncStale', 'SyncSlow ProgrammingSlow CheckUndecided'],
  ['SyncSlow', 'ProgrammingSlow'],
  [
    'NotResponding APIUnreachable SyncFailing SyncStale RulesMissing IPSetWrongType IPSetFull',
    'DataplaneDrift MissingChanges ConntrackStaleUDP',
  ],
  ['DataplaneDrift', 'MissingChanges ConntrackStaleUDP'],
  ['ExporterDown ExporterBlind', 'CheckUndecided'],
])('%s hide %s', (causes, effects) => {
  for (const cause of causes.split(' ').map(labelsOf)) {
    for (const effect of effects.split(' ').map(labelsOf)) {
      const pair = `${cause.fault} over ${effect.fault}`;
      expect(hides(cause, effect), pair).toBe(true);
      expect(hides(effect, cause), pair).toBe(false);
      // As under `maxSeverity: warning`.
      expect(hides({ ...cause, severity: 'warning' }, { ...effect, severity: 'warning' }), pair).toBe(true);
    }
  }
});

it('lets no warning hide a critical alert', () => {
  const pairs = ALERTS.flatMap(({ name: cause }) => ALERTS.map(({ name: effect }) => [cause, effect] as const));
  const hiding = pairs.filter(([cause, effect]) =>
    hides({ fault: cause, severity: 'warning' }, { fault: effect, severity: 'critical' }),
  );
  expect(hiding).toEqual([]);
});

it('is given only causes that exist', () => {
  expect(ALERTS.map(({ name }) => name)).toEqual(
    expect.arrayContaining(ALERTS.flatMap(({ causedBy = [] }) => causedBy)),
  );
});
