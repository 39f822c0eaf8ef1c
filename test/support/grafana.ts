// Does to the committed dashboards what Grafana would. Only the tables' transformations and styles run Grafana's own code.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type * as GrafanaData from '@grafana/data';

// Its ES build does not load in Node.
const grafana: typeof GrafanaData = createRequire(import.meta.url)('@grafana/data');

export interface Target {
  refId: string;
  expr: string;
  legendFormat?: string;
  instant: boolean;
  datasource: { uid: string };
}

export interface Panel {
  id: number;
  type: string;
  title: string;
  targets: Target[];
  fieldConfig: GrafanaData.FieldConfigSource;
  transformations?: GrafanaData.DataTransformerConfig[];
  gridPos: { x: number; y: number; w: number; h: number };
  [field: string]: any;
}

export interface Series {
  metric: Record<string, string>;
  value: number;
}

/** The user's choices by variable. One left out is at its constant or "All", or empty where it has neither. */
export type Choices = Record<string, string>;

export class Dashboard {
  readonly json: any;
  /** Without the rows, and with the panels that collapsed rows hold. */
  readonly panels: Panel[];

  constructor(readonly name: 'fleet' | 'node') {
    this.json = JSON.parse(readFileSync(new URL(`../../dashboards/${name}.json`, import.meta.url), 'utf8'));
    this.panels = this.json.panels.flatMap((panel: Panel) => (panel.type === 'row' ? panel.panels : panel));
  }

  panel(title: string): Panel {
    const panel = this.panels.find((each) => each.title === title);
    if (!panel) throw new Error(`The ${this.name} dashboard has no panel called ${title}.`);
    return panel;
  }

  variable(name: string): any {
    const variable = this.json.templating.list.find((each: any) => each.name === name);
    if (!variable) throw new Error(`The ${this.name} dashboard has no variable called ${name}.`);
    return variable;
  }

  annotation(name: string): string {
    return this.json.annotations.list.find((each: any) => each.name === name).expr;
  }

  /** A label_values variable's label, and the series that it is taken from. */
  variableQuery(name: string, choices?: Choices): { series: string; label: string } {
    const query = this.interpolate(this.variable(name).query, choices);
    const [, series = '', label = ''] = /^label_values\((.+), (\w+)\)$/.exec(query) ?? [];
    return { series, label };
  }

  /** The PromQL of the job variable. */
  jobQuery(): string {
    return this.interpolate(/^query_result\((.+)\)$/.exec(this.variable('job').query)![1]!);
  }

  /** Grafana leaves alone what is not a variable, such as the $1 of label_replace. */
  interpolate(query: string, choices: Choices = {}): string {
    const values: Choices = { job: 'kube-proxy-exporter', __rate_interval: '1m', __range: '10800s', ...choices };
    return query.replaceAll(/\$([a-z_]\w*)/g, (_, name: string) => {
      if (values[name] !== undefined) return values[name];
      const { type, query: constant, includeAll, allValue } = this.variable(name);
      if (type === 'constant') return constant;
      return includeAll ? allValue : '';
    });
  }
}

export function legendOf({ legendFormat = '' }: Target, labels: Series['metric']): string {
  return legendFormat.replaceAll(/{{(\w+)}}/g, (_, label: string) => labels[label] ?? '').trim();
}

/** As the Prometheus data source shapes `format: table`: time, each label, value. */
function tableFrame(panel: Panel, refId: string, series: Series[]): GrafanaData.DataFrame {
  const { time, string, number } = grafana.FieldType;
  const labels = [...new Set(series.flatMap(({ metric }) => Object.keys(metric).toSorted()))];
  const valueName = panel.targets.length > 1 ? `Value #${refId}` : 'Value';
  return grafana.createDataFrame({
    refId,
    fields: [
      { name: 'Time', type: time, values: series.map(() => 1_700_000_000_000) },
      ...labels.map((name) => ({ name, type: string, values: series.map(({ metric }) => metric[name] ?? '') })),
      { name: valueName, type: number, values: series.map(({ value }) => value) },
    ],
  });
}

// All that it needs of a browser.
Object.assign(globalThis, { window: {} }, 'navigator' in globalThis ? {} : { navigator: { languages: ['en'] } });
grafana.standardTransformersRegistry.setInit(() =>
  [grafana.standardTransformers.mergeTransformer, grafana.standardTransformers.organizeFieldsTransformer].map(
    (transformer) => ({ ...transformer, transformation: async () => transformer }) as any,
  ),
);

const styles = new grafana.FieldConfigOptionsRegistry(() =>
  ['unit', 'noValue', 'mappings', 'links', 'min', 'max', 'thresholds'].map(
    (id) => ({ id, name: id, path: id, process: (value: unknown) => value, shouldApply: () => true }) as any,
  ),
);

export interface Table {
  headings: string[];
  /** The text of each cell, by heading. */
  rows: Record<string, string>[];
  /** The variables that a click on a row's cell would set, if it is a link. */
  link(row: number, heading: string): { path: string; choices: Choices } | undefined;
  /** Where a click on a row's Runbook cell leads. */
  runbook(row: number): string | undefined;
}

/** A table as shown, from each of its queries' results. */
export async function renderTable(panel: Panel, results: Series[][]): Promise<Table> {
  const frames = panel.targets.map(({ refId }, index) => tableFrame(panel, refId, results[index] ?? []));
  const data = await new Promise<GrafanaData.DataFrame[]>((next, error) =>
    grafana.transformDataFrame(panel.transformations ?? [], frames).subscribe({ next, error }),
  );
  const [frame, ...others] = grafana.applyFieldOverrides({
    data,
    fieldConfig: panel.fieldConfig,
    fieldConfigRegistry: styles,
    replaceVariables: (text) => text,
    theme: grafana.createTheme(),
  });
  if (!frame || others.length > 0) throw new Error(`${panel.title} is not one table.`);
  const headings = frame.fields.map((field) => grafana.getFieldDisplayName(field, frame));
  const cell = (field: GrafanaData.Field, row: number) =>
    grafana.formattedValueToString(field.display!(field.values[row]));
  return {
    headings,
    rows: Array.from({ length: frame.length }, (_, row) =>
      Object.fromEntries(frame.fields.map((field, column) => [headings[column], cell(field, row)])),
    ),
    link(rowIndex, heading) {
      const url = frame.fields[headings.indexOf(heading)]?.config.links?.[0]?.url;
      if (!url) return undefined;
      const cells = grafana.getFieldDisplayValuesProxy({ frame, rowIndex });
      const settings = [...url.matchAll(/var-(\w+)=\${__data\.fields\.(\w+):percentencode}/g)];
      const choices = Object.fromEntries(settings.map(([, name, field]) => [name, cells[field!]?.text ?? '']));
      return { path: url.split('?')[0]!, choices };
    },
    runbook(row) {
      const field = frame.fields[headings.indexOf('Runbook')];
      return field?.config.links?.[0]?.url.replace('${__value.raw:raw}', field.values[row]);
    },
  };
}
