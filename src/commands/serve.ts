import { realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import type { Logger } from 'pino';
import { releaseFreedMemory } from '../io/kernel/libc.ts';
import { MINUTE, SECOND } from '../lib/duration.ts';
import { EXPORTER_VERSION } from '../lib/exporter-version.ts';
import { WaitingRoom } from '../lib/waiting-room.ts';
import { Monitor } from '../engine/monitor.ts';
import { type AppOptions, createApp } from '../outputs/web/app.ts';
import { listen } from '../outputs/web/listener/listen.ts';
import type { Settings } from './flags.ts';
import { resolveListenHost } from './listen-host.ts';
import { setOptimising } from './optimiser.ts';
import { wire } from './wiring.ts';
import { METRICS } from './catalogue.ts';
import { explain } from '../diagnosis/explain.ts';
import { parseQuestion } from '../diagnosis/question.ts';

const PATIENCE_MS = SECOND;

/** Serves until SIGTERM or SIGINT. */
export async function serve(settings: Settings, log: Logger): Promise<void> {
  const stopped = new Promise<string>((resolve) => process.once('SIGTERM', resolve).once('SIGINT', resolve));
  const wiring = await wire(settings, log, false);
  const { scheduler, judging, sources, options } = wiring;
  // An audit makes many short-lived objects in a small young heap. Waking threads for each collection costs more than
  // it saves, and the few rules that are kept must not make V8 allocate all the others in the old heap.
  setFlagsFromString('--no-allocation-site-pretenuring --no-parallel-scavenge --no-minor-gc-task');
  // Only the audit and bcrypt run long enough to repay the compilers' memory.
  if (scheduler.observe().snapshot.audit.state !== 'disabled' || settings['web.config.file']) setOptimising(true);

  const monitor = new Monitor(scheduler, judging, log);
  const reporter =
    settings['kubernetes.node-condition'] || settings['kubernetes.events']
      ? await (
          await import('./node-reporter.ts')
        ).startNodeReporter(wiring, settings, log, (listener) => monitor.subscribe(listener))
      : undefined;
  let starting: Promise<void> | undefined;
  let ready = false;
  const untilReady = new WaitingRoom();
  const assessNow: AppOptions['assess'] = async ({ waitMs, wakesReaders, onHangUp }) => {
    const deadline = performance.now() + waitMs;
    // The first scrape would otherwise show every background collector as unknown.
    if (!ready) await untilReady.wait(waitMs / 3, onHangUp);
    else if (wakesReaders) await scheduler.wake(Math.min(PATIENCE_MS, waitMs / 3));
    return monitor.sample(deadline - performance.now(), onHangUp);
  };

  const app = createApp({
    telemetryPath: settings['web.telemetry-path'],
    metrics: METRICS,
    log,
    assess: assessNow,
    events: () => monitor.events(),
    runbooks: {
      url: settings['web.runbook-url'],
      folder: join(dirname(realpathSync(process.argv[1] ?? '')), 'runbooks'),
    },
    async explain(target, from, signal, patience) {
      const question = parseQuestion(target, from);
      await starting;
      return explain(question, options, sources, { ...scheduler.observe(true), signal }, patience);
    },
    isReady: () => ready,
    openProxyPage: settings['kube-proxy.relay'] ? (signal) => sources.kubeProxy.openPage(signal) : undefined,
  });
  const { host, warning } = resolveListenHost(settings['web.listen-address'].host, process.env);
  if (warning) log.warn(warning);
  const listener = await listen(app, {
    host,
    port: settings['web.listen-address'].port,
    configFile: settings['web.config.file'],
    socketPath: settings['web.socket'],
    log,
  });
  log.info({ version: EXPORTER_VERSION, address: listener.address }, `Listening on ${listener.address}.`);
  starting = scheduler.readInOrder(PATIENCE_MS).then(() => {
    scheduler.start();
    monitor.start();
    ready = true;
    untilReady.release();
  });
  setInterval(releaseFreedMemory, MINUTE).unref();

  log.info(`Stopping on ${await stopped}.`);
  await listener.close();
  monitor.stop();
  await reporter?.stop();
  scheduler.stop();
}
