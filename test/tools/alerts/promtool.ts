// Writes promtool's rule tests from functions of time, and runs them.
import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { stringify } from 'yaml';
import { ruleGroups, toYaml } from '../../../alerts/src/rules.ts';
import { FOLLOWED_CHECKS } from '../../../alerts/src/pack/checks.ts';
import { ALERTS } from '../../../alerts/src/pack.ts';
import type { Rule, RuleGroup } from '../../../alerts/src/template.ts';
import { type Overrides, withDefaults } from '../../../alerts/src/settings.ts';

export type Labels = Record<string, string>;
/** A constant, or the value at each minute: undefined where the series is absent. */
export type Values = number | ((minute: number) => number | undefined);
/** By name, with any labels of its own: `kube_proxy_check_failing{check="sync_stale"}`. */
export type Page = Record<string, Values>;

type State = string | ((minute: number) => string);

/** The finest step of a simulation, in minutes. */
const STEP = 0.5;

const reasonsOf = (at: (minute: number) => string): string[] =>
  [...new Set(Array.from({ length: 240 }, (_, step) => at(step * STEP)))].filter(
    (state) => !['ok', 'unknown'].includes(state),
  );

const valueAt = (values: Values, minute: number) => (typeof values === 'number' ? values : values(minute));
const matchers = (labels: Labels) => Object.entries(labels).map(([name, value]) => `${name}="${value}"`);
const firing = (labels: Labels) => `ALERTS{${matchers({ alertstate: 'firing', ...labels }).join()}}`;

/** The page from one minute up to, but not at, another. */
export function during(from: number, to: number, page: Page): Page {
  const limited = (values: Values) => (minute: number) =>
    minute >= from && minute < to ? valueAt(values, minute) : undefined;
  return Object.fromEntries(Object.entries(page).map(([name, values]) => [name, limited(values)]));
}

/**
 * What an exporter that started at the minute `from` says of a check that is, at each minute, `ok`, `unknown`, or
 * failing for a reason. Its cause in words is `It is REASON.`
 */
export function check(id: string, state: State, severity = 'critical', from = 0): Page {
  const at = typeof state === 'string' ? () => state : state;
  const fails = (minute: number) => minute >= from && !['ok', 'unknown'].includes(at(minute));
  const fault = (minute: number): { reason: string; seconds: number } | undefined => {
    if (minute < from || at(minute) === 'ok') return undefined;
    const before = fault(minute - STEP);
    const seconds = (before?.seconds ?? 0) + (fails(minute - STEP) ? 60 * STEP : 0);
    return fails(minute) ? { reason: at(minute), seconds } : before;
  };
  return {
    [`kube_proxy_check_failing{check="${id}"}`]: (m) => (at(m) === 'unknown' ? undefined : Number(at(m) !== 'ok')),
    [`kube_proxy_check_unknown{check="${id}"}`]: (m) => Number(at(m) === 'unknown'),
    ...Object.fromEntries(
      reasonsOf(at).map((reason) => [
        `kube_proxy_check_reason{check="${id}", reason="${reason}", severity="${severity}"}`,
        (m: number) => (at(m) === reason ? 1 : undefined),
      ]),
    ),
    [`kube_proxy_check_failing_duration_seconds{check="${id}", severity="${severity}"}`]: (m) => fault(m)?.seconds,
    ...Object.fromEntries(
      reasonsOf(at).map((reason) => [
        `kube_proxy_check_cause{check="${id}", reason="${reason}", cause="It is ${reason}."}`,
        (m: number) => (fault(m)?.reason === reason ? 1 : undefined),
      ]),
    ),
  };
}

/** Each state lasts up to its minute, and the check then passes. */
export const states =
  (...steps: [until: number, state: string][]) =>
  (minute: number) =>
    steps.find(([until]) => minute < until)?.[1] ?? 'ok';

export const NEXT = 'Next, run: kube-proxy-exporter check --cluster';

export const PROGRAMS = ['promtool', 'promtool3'] as const;

/** In reverse order, every rule reads what the others wrote one evaluation earlier. `RULES_FULL=1` runs all four. */
const ENGINES = PROGRAMS.flatMap((program) => [false, true].map((reversed) => ({ program, reversed }))).filter(
  ({ program, reversed }) => process.env.RULES_FULL || reversed === (program === 'promtool3'),
);

const reverse = (groups: readonly RuleGroup[]): RuleGroup[] =>
  groups.map((group) => ({ ...group, rules: group.rules.toReversed() })).toReversed();

export async function promtool(program: string, args: string[], files: Record<string, string>): Promise<string> {
  const cwd = mkdtempSync(join(tmpdir(), 'promtool-'));
  try {
    for (const [name, content] of Object.entries(files)) writeFileSync(join(cwd, name), content);
    return (await promisify(execFile)(program, args, { cwd })).stdout;
  } finally {
    rmSync(cwd, { recursive: true });
  }
}

export interface SimulationOptions {
  /** Minutes between scrapes and evaluations. */
  step?: 1 | typeof STEP;
  /** Leaves out the rules of every other alert. */
  only?: string[];
  /** Changes the rules before they are run. */
  adapt?: (groups: RuleGroup[]) => RuleGroup[];
}

/** Some minutes in the life of a Prometheus. */
export class Simulation {
  private readonly series: { series: string; values: string }[] = [];
  private readonly queries: Record<string, unknown>[] = [];
  private readonly alerts: object[] = [];
  private readonly step: number;

  constructor(
    private readonly end: number,
    private readonly overrides: Overrides = {},
    private readonly options: SimulationOptions = {},
  ) {
    this.step = options.step ?? 1;
  }

  add(labels: Labels, page: Page): this {
    for (const [selector, values] of Object.entries(page)) {
      const [, name, own] = /^([^{]+)(?:\{(.*)})?$/.exec(selector)!;
      const points = Array.from({ length: this.end / this.step + 1 }, (_, index) => valueAt(values, index * this.step));
      this.series.push({
        series: `${name}{${[...(own ? [own] : []), ...matchers(labels)].join()}}`,
        values: points.map((value, index) => value ?? (points[index - 1] === undefined ? '_' : 'stale')).join(' '),
      });
    }
    return this;
  }

  /** An exporter that is a target from one minute up to another. */
  target(labels: Labels, page: Page, from = 0, to = Infinity): this {
    return this.add({ job: 'kube-proxy-exporter', ...labels }, during(from, to, { up: 1, ...page }));
  }

  expectQuery(minute: number, expr: string, samples: [Labels, number][]): this {
    const expected = samples.map(([labels, value]) => ({ labels: `{${matchers(labels).join()}}`, value }));
    this.queries.push({ expr, eval_time: `${minute * 60}s`, exp_samples: expected });
    return this;
  }

  /** No alert with these labels fires at any time. */
  expectSilence(labels: Labels): this {
    return this.expectQuery(this.end, `count_over_time(${firing(labels)}[1d])`, []);
  }

  expectResolved(minute: number, labels: Labels): this {
    return this.expectQuery(minute, firing(labels), []);
  }

  /** Exactly one alert with these labels ever fires, and it does so at every minute from the first to the last. */
  expectOnePage(first: number, last: number, labels: Labels): this {
    // A little more, since Prometheus 2 and 3 disagree on whether a range includes its start.
    const evaluations = `sum(count_over_time(${firing(labels)}[${(last - first) * 60 + 10}s]))`;
    this.expectQuery(last, evaluations, [[{}, (last - first) / this.step + 1]]);
    return this.expectQuery(this.end, `count(count_over_time(${firing(labels)}[1d]))`, [[{}, 1]]);
  }

  /** All the alerts of this name that fire then, each with its labels and its description. */
  expectAlerts(minute: number, name: string, expected: [Labels, string][]): this {
    const { labels: own, annotations } = ruleGroups(withDefaults(this.overrides))
      .flatMap(({ rules }) => rules)
      .find(({ alert }) => alert === name)!;
    this.alerts.push({
      eval_time: `${minute * 60}s`,
      alertname: name,
      exp_alerts: expected.map(([labels, description]) => ({
        exp_labels: { ...own, ...labels },
        exp_annotations: { ...annotations, description },
      })),
    });
    return this;
  }

  /** Whether an alert is wanted, and reads something that is in this simulation. */
  private involves(name: string): boolean {
    const given = (text: string) => this.series.some(({ series }) => series.includes(text));
    if (this.options.only) return this.options.only.includes(name);
    const checks = FOLLOWED_CHECKS.filter(({ alert }) => alert.name === name);
    if (checks.length > 0) return checks.some(({ id }) => given(`check="${id}"`));
    const { expr } = ALERTS.find((alert) => alert.name === name)!;
    return expr.match(/\w+{/g)!.some(given);
  }

  /** Most of promtool's time goes on rules that have nothing to read, or that nothing reads, so those are left out. */
  private groups(): RuleGroup[] {
    const { adapt = (groups) => groups } = this.options;
    const groups = adapt(ruleGroups(withDefaults(this.overrides)));
    const all = groups.flatMap(({ rules }) => rules);
    const ownerOf = (rule: Rule) => rule.alert ?? rule.labels?.fault;
    const shared = all.filter((rule) => !ownerOf(rule));
    const readBy = (text: string) => shared.filter(({ record }) => text.includes(record!));
    const needed = new Set([
      ...all.filter((rule) => ownerOf(rule) && this.involves(ownerOf(rule)!)),
      ...readBy(JSON.stringify(this.queries)),
    ]);
    for (const { expr, annotations } of needed)
      for (const rule of readBy(expr + annotations?.description)) needed.add(rule);
    return groups
      .map(({ name, rules }) => ({ name, rules: rules.filter((rule) => needed.has(rule)) }))
      .filter(({ rules }) => rules.length > 0);
  }

  /** Throws with promtool's account of what differed. */
  async run(): Promise<void> {
    const interval = `${this.step * 60}s`;
    const test = { interval, input_series: this.series, promql_expr_test: this.queries, alert_rule_test: this.alerts };
    for (const { program, reversed } of ENGINES) {
      const groups = reversed ? reverse(this.groups()) : this.groups();
      const order = groups.map(({ name }) => name);
      const file = {
        rule_files: ['rules.yaml'],
        evaluation_interval: interval,
        group_eval_order: order,
        tests: [test],
      };
      await promtool(program, ['test', 'rules', 'test.yaml'], {
        'rules.yaml': toYaml({ groups }),
        'test.yaml': stringify(file, { lineWidth: 0 }),
      });
    }
  }
}
