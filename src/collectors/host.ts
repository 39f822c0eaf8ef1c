import { cpus, release, totalmem } from 'node:os';
import { MINUTE, SECOND } from '../lib/duration.ts';
import type { Reader } from '../model/collector.ts';
import type { HostFacts } from '../model/kernel-facts.ts';
import { type KernelPaths, readSmallFile } from '../io/kernel/procfs.ts';
import type { Collector } from './collector.ts';

/** The number of CPUs in a list such as `0-3,8-11`. */
export function countCpus(list: string): number {
  return list
    .trim()
    .split(',')
    .reduce((count, range) => {
      const [, first, last = first] = /^(\d{1,5})(?:-(\d{1,5}))?$/.exec(range) ?? [];
      if (first === undefined || Number(last) < Number(first))
        throw new RangeError(`${JSON.stringify(range)} is not a range of CPUs`);
      return count + Number(last) - Number(first) + 1;
    }, 0);
}

export function hostReader(paths: KernelPaths): Reader<HostFacts> {
  let lastReadWorked = false;
  return {
    // One slow read on a starved node must not leave the collector failed for long enough to alert.
    periodMs: () => (lastReadWorked ? 10 * MINUTE : 10 * SECOND),
    deadlineMs: 5 * SECOND,
    read({ signal }) {
      lastReadWorked = false;
      // kube-proxy sizes conntrack by the host's CPUs, whatever its cgroup allows.
      const online = readSmallFile(`${paths.sysfs}/devices/system/cpu/online`);
      const facts = {
        kernelRelease: readSmallFile(`${paths.procfs}/sys/kernel/osrelease`)?.trim() ?? release(),
        cpus: online === undefined ? cpus().length : countCpus(online),
        memoryBytes: totalmem(),
      };
      lastReadWorked = !signal.aborted;
      return facts;
    },
  };
}

export const hostCollector: Collector<'host'> = {
  name: 'host',
  reads: 'CPU count, memory and kernel release',
  open: ({ paths }) => hostReader(paths),
};
