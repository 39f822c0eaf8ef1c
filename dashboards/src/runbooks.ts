// Grafana cannot replace {name} inside a variable, so the query builds each row's address as the label `runbook`.
import { CHECKS } from '../../src/checks/all.ts';
import { relabel } from './queries.ts';

/** From the alert's name in `source`. Where `runbook_url` is no address that a browser can open, there is no label. */
export function withAlertRunbook(query: string, source = 'alertname'): string {
  const pair = relabel(query, 'runbook', '$runbook_url $1', source, '(.+)');
  const named = relabel(pair, 'runbook', '$1$3$2', 'runbook', '((?:https?:)?/.*)[{]name[}](.*) (.+)');
  const inFolder = relabel(named, 'runbook', '$1/$2.md', 'runbook', '((?:https?:)?/.*?)/? (.+)');
  return relabel(inFolder, 'runbook', '', 'runbook', '.* .*');
}

/** From the label `check`. */
export function withCheckRunbook(query: string): string {
  const named = CHECKS.reduce((inner, { id, alert }) => relabel(inner, 'runbook', alert.name, 'check', id), query);
  return withAlertRunbook(named, 'runbook');
}
