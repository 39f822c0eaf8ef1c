import { CHECKS } from '../../src/checks/all.ts';
import type { Check } from '../../src/model/check.ts';
import { environmentName } from '../../src/model/settings.ts';
import { type Flag, FLAGS } from '../../src/commands/flags.ts';
import { spelling } from '../../src/commands/help.ts';
import { CATALOGUE } from '../../src/commands/catalogue.ts';
import { COLLECTORS } from '../../src/collectors/all.ts';
import { code, page, table } from './markdown.ts';

function metricsPage(): string {
  return page(
    'Metrics',
    'src/collectors and src/outputs/metrics',
    "What could not be read is absent, never 0. Node and cluster are target labels, not the exporter's. kube-proxy " +
      'reports each address family apart from 1.33; before that, series taken from its page have no `ip_family`. ' +
      'A summary has only `_sum` and `_count`.',
    ...CATALOGUE.flatMap(({ title, metrics }) => [
      `## ${title}`,
      table(
        ['Metric', 'Type', 'Labels', 'Meaning'],
        metrics.map(({ name, type, labels = [], help }) => [code(name), type, labels.map(code).join(', '), help]),
      ),
    ]),
  );
}

function checkSection({ id, severity, failsWhen, reasons, collectors }: Check): string[] {
  const causes = Object.entries(reasons);
  const namesASet = causes.every(([reason]) => reason.startsWith('KUBE-'));
  return [
    `## ${id}`,
    `Severity: ${severity}. Collectors: ${collectors.map(code).join(', ')}.`,
    `Fails when ${failsWhen}.`,
    namesASet
      ? "The reason is the set's name."
      : table(
          ['Reason', 'Cause'],
          causes.map(([reason, cause]) => [code(reason), cause]),
        ),
  ];
}

function checksPage(): string {
  return page(
    'Checks',
    'src/checks',
    'A check is `ok`, `failing`, `unknown` (it applies, but could not be decided) or `skipped` (it does not apply, ' +
      'or it or one of its collectors is turned off). Info never counts against a node. ' +
      '[How it decides](../how-it-works.md) gives the reasoning.',
    ...CHECKS.flatMap(checkSection),
  );
}

function flagsPage(): string {
  const flags = Object.entries<Flag>(FLAGS).filter(([name]) => !name.startsWith('collector.'));
  const section = (title: string | undefined): string[] => [
    `## ${title}`,
    table(
      ['Flag', 'Commands', 'Default', 'Meaning'],
      flags
        .filter(([, flag]) => flag.heading === title)
        .map(([name, flag]) => [
          code(spelling(name, flag)),
          flag.commands?.join(', ') ?? '',
          flag.default ? code(flag.default) : '',
          flag.help,
        ]),
    ),
  ];
  return page(
    'Flags',
    'src/commands/flags.ts',
    `Every flag can also come from the environment: \`--sync.stale-after\` is ${code(environmentName('sync.stale-after'))}, ` +
      'and a switch takes `true` or `false` there. The command line wins, and `--no-NAME` or `--NAME=false` turns a switch off. Durations are written as in Go (`30s`, ' +
      '`1m30s`). `--help` lists the commands. `COMMAND --help` shows the flags of one command, with its exit codes and examples, and `--version` prints the version.',
    ...[...new Set(flags.map(([, flag]) => flag.heading))].flatMap(section),
    '## Collectors',
    'All are on. `--no-collector.NAME` turns one off, along with the collectors that need it. The checks that need any of them are then skipped.',
    table(
      ['Collector', 'Reads', 'Capabilities', 'Needs'],
      COLLECTORS.map(({ name, reads, capabilities = [], needs = [] }) => [
        code(name),
        reads,
        capabilities.join(', ') || 'none',
        needs.map(code).join(', '),
      ]),
    ),
  );
}

export function generatedFiles(): Record<string, string> {
  return {
    'docs/reference/metrics.md': metricsPage(),
    'docs/reference/checks.md': checksPage(),
    'docs/reference/flags.md': flagsPage(),
  };
}
