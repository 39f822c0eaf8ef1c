import type { KernelPaths } from '../../io/kernel/procfs.ts';
import type { Subject } from '../../proxy/explain/subject.ts';

export async function flowNotes(
  _subjects: readonly Subject[],
  _paths: KernelPaths,
  _signal: AbortSignal,
): Promise<string[]> {
  return [];
}
