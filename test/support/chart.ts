import { join } from 'node:path';
import { WITH_OPERATOR } from '../lab/image/rendered.ts';

/** Helm's flags for a cluster that has all the CRDs of kube-prometheus-stack. */
export const WITH_ALERTMANAGER_CONFIG = [
  ...WITH_OPERATOR,
  '--api-versions=monitoring.coreos.com/v1alpha1/AlertmanagerConfig',
];

/** The chart's package, as that version was released. */
export const releasedChart = (version: string) =>
  join(import.meta.dirname, `../fixtures/chart/kube-proxy-exporter-${version}.tgz`);
