const STEP_MS = 250;

/**
 * A timeout that leaves out the time for which this process was stalled or stopped, since no answer could be heard
 * then. It counts short steps, and a step that ends late still counts as one. Gives a function that cancels it.
 */
export function setFairTimeout(expire: () => void, ms: number): () => void {
  let timer: NodeJS.Timeout;
  function wait(leftMs: number): void {
    const stepMs = Math.min(STEP_MS, leftMs);
    const dueAt = performance.now() + stepMs;
    timer = setTimeout(() => {
      const wasStalled = performance.now() - dueAt > STEP_MS;
      if (leftMs > stepMs || wasStalled) wait(Math.max(leftMs - stepMs, wasStalled ? STEP_MS : 0));
      else expire();
    }, stepMs);
  }
  wait(Math.max(0, ms));
  return () => clearTimeout(timer);
}
