import { readFileSync } from 'node:fs';
import { withInhibitRules } from './inhibitions.ts';
import { reference } from './reference.ts';
import { ruleGroups, toYaml } from './rules.ts';
import { TEMPLATE } from './template.ts';
import { DEFAULTS } from './settings.ts';

export function generatedFiles(): Record<string, string> {
  const example = readFileSync(new URL('../alertmanager.yaml', import.meta.url), 'utf8');
  return {
    'alerts/alertmanager.yaml': withInhibitRules(example),
    'alerts/kube-proxy-exporter.rules.yaml': toYaml({ groups: ruleGroups(DEFAULTS) }),
    'deploy/helm/kube-proxy-exporter/files/alerts.yaml': toYaml({ defaults: DEFAULTS, groups: TEMPLATE }),
    'docs/reference/alerts.md': reference(),
  };
}
