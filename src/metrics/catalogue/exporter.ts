import { EXPORTER_VERSION } from '../../lib/exporter-version.ts';
import { factsOf, isFailure } from '../../model/reading.ts';
import { COLLECTOR_NAMES } from '../../model/snapshot.ts';
import { isExpected } from '../../proxy/expected.ts';
import type { MetricGroup } from '../../model/metric.ts';

export const exporterMetrics: MetricGroup = {
  title: 'The exporter',
  metrics: [
    {
      name: 'kube_proxy_exporter_build_info',
      type: 'gauge',
      labels: ['version', 'node_version', 'kernel'],
      help: 'The versions of the exporter, Node and the kernel.',
      collect: ({ snapshot }, emit) =>
        emit(1, {
          version: EXPORTER_VERSION,
          node_version: process.version,
          kernel: factsOf(snapshot.host)?.kernelRelease,
        }),
    },
    {
      name: 'kube_proxy_exporter_collector_success',
      type: 'gauge',
      labels: ['collector'],
      help: 'Whether the last read met no error or denial. A subsystem that the node lacks is no failure. Absent when turned off or not yet read.',
      collect(input, emit) {
        for (const collector of COLLECTOR_NAMES) {
          const reading = input.snapshot[collector];
          if (reading.state === 'disabled' || reading.state === 'pending') continue;
          const missed = collector === 'kubeproxy' && reading.state === 'absent' && isExpected(input);
          emit(!isFailure(reading) && !missed, { collector });
        }
      },
    },
    {
      name: 'kube_proxy_exporter_collector_denied',
      type: 'gauge',
      labels: ['collector'],
      help: 'Present while a collector lacks a capability or permission.',
      collect: ({ snapshot }, emit) =>
        COLLECTOR_NAMES.filter((name) => snapshot[name].state === 'denied').forEach((collector) =>
          emit(1, { collector }),
        ),
    },
    {
      name: 'kube_proxy_exporter_cpu_seconds_total',
      type: 'counter',
      help: "The exporter's CPU time, without that of iptables-save.",
      collect({ usage }, emit) {
        emit(usage.cpuSeconds);
      },
    },
    {
      name: 'kube_proxy_exporter_resident_memory_bytes',
      type: 'gauge',
      help: "The exporter's resident memory.",
      collect: ({ usage }, emit) => emit(usage.residentBytes),
    },
    {
      name: 'kube_proxy_exporter_uptime_seconds',
      type: 'gauge',
      help: 'How long the exporter has run.',
      collect: ({ now }, emit) => emit(now / 1000),
    },
  ],
};
