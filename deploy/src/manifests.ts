// The plain manifests, rendered from the chart. Making them needs Helm.
import { parseAllDocuments, stringify } from 'yaml';
import { GENERATED } from './chart-files.ts';
import { helmTemplate } from './helm.ts';

interface Manifest {
  kind: string;
}

const HELM_LABELS = new Set(['helm.sh/chart', 'app.kubernetes.io/managed-by']);

function render(values: object): Manifest[] {
  return parseAllDocuments(helmTemplate({ dashboards: { enabled: false }, ...values })).map(
    (document) =>
      document.toJS({ reviver: (key, value) => (HELM_LABELS.has(String(key)) ? undefined : value) }) as Manifest,
  );
}

function folder(path: string, manifests: Manifest[]): Record<string, string> {
  const files = manifests.map((manifest) => [
    `${manifest.kind.toLowerCase()}.yaml`,
    stringify(manifest, { lineWidth: 0, version: '1.1' }),
  ]);
  const resources = files.map(([name]) => name);
  files.push([
    'kustomization.yaml',
    stringify({ apiVersion: 'kustomize.config.k8s.io/v1beta1', kind: 'Kustomization', resources }),
  ]);
  return Object.fromEntries(files.map(([name, text]) => [`${path}/${name}`, GENERATED + text]));
}

export function manifestFiles(): Record<string, string> {
  const defaults = render({});
  const withOperator = render({ prometheus: { podMonitor: { enabled: true } }, prometheusRule: { enabled: true } });
  const inhibitions = render({ alertmanagerConfig: { enabled: true } });
  return {
    ...folder('deploy/manifests', defaults),
    // Users' kustomizations name this folder. It is a copy, because kustomize refuses a folder's parent as its base.
    ...folder('deploy/manifests/with-audit', defaults),
    ...folder('deploy/manifests/without-audit', render({ audit: { enabled: false } })),
    ...folder(
      'deploy/manifests/operator',
      withOperator.filter(({ kind }) => ['PodMonitor', 'PrometheusRule'].includes(kind)),
    ),
    // Apart, because not every cluster with the operator has this CRD.
    ...folder(
      'deploy/manifests/alertmanager',
      inhibitions.filter(({ kind }) => kind === 'AlertmanagerConfig'),
    ),
  };
}
