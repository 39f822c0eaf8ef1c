import type { Metric } from '../model/metric.ts';

export const CHECK_METRICS: readonly Metric[] = [
  {
    name: 'kube_proxy_check_failing',
    type: 'gauge',
    labels: ['check'],
    help: 'Whether the check fails. 0 when it is ok or skipped, absent when it is unknown.',
    collect: ({ findings }, emit) =>
      findings.forEach(({ id, status }) =>
        emit(status === 'unknown' ? undefined : status === 'failing', { check: id }),
      ),
  },
  {
    name: 'kube_proxy_check_unknown',
    type: 'gauge',
    labels: ['check'],
    help: 'Whether the check applies but could not be decided.',
    collect: ({ findings }, emit) => findings.forEach(({ id, status }) => emit(status === 'unknown', { check: id })),
  },
  {
    name: 'kube_proxy_check_reason',
    type: 'gauge',
    labels: ['check', 'reason', 'severity'],
    help: 'Why a check fails, from the fixed reasons in the check reference. Present only while it fails.',
    collect: ({ findings }, emit) =>
      findings
        .filter(({ status }) => status === 'failing')
        .forEach(({ id, reason, severity }) => emit(1, { check: id, reason, severity })),
  },
];
