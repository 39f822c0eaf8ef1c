import type { IncomingMessage } from 'node:http';
import type { Logger } from 'pino';
import { formatDuration, MINUTE, SECOND } from '../lib/duration.ts';
import { setFairTimeout } from '../lib/fair-timeout.ts';
import { errorCode, messageOf } from '../lib/text.ts';
import { factsOf, Unavailable } from '../model/reading.ts';
import type { ReadContext, Reader } from '../model/collector.ts';
import { healthUrlFor, isOpenShiftPort, metricsCandidates } from '../io/kube-proxy/addresses.ts';
import { Client } from '../io/kube-proxy/client.ts';
import { bounded } from '../lib/http-body.ts';
import {
  type KubeProxyFacts,
  type Liveness,
  MAX_PAGE_BYTES,
  type Page,
  type ProxyConfig,
} from '../model/kube-proxy-facts.ts';
import type { CountedUses } from '../model/migration-facts.ts';
import { advanceCountedUses } from '../proxy/migration/counted-uses.ts';
import { parseConfigz } from '../proxy/reports/configz.ts';
import { readLiveness } from '../io/kube-proxy/liveness.ts';
import { PageReader } from '../proxy/reports/page.ts';
import { requestsPerAttempt } from '../proxy/versions.ts';

export interface KubeProxyOptions {
  readonly metricsUrl?: URL;
  readonly healthUrl?: URL;
  readonly nodeIp?: string;
  readonly timeoutMs: number;
  readonly log: Logger;
}

interface Settings {
  readonly mode?: string;
  readonly config?: ProxyConfig;
  readonly healthUrl?: URL;
  readonly at: number;
}

/** They change only with a restart, which shows in the page unless that lacks a start time. */
const SETTINGS_MAX_AGE_MS = { withStartTime: 5 * MINUTE, without: 10 * SECOND };
/** For everything but the page. */
const REST_TIMEOUT_MS = 0.8 * SECOND;
const NOBODY_THERE = ['ECONNREFUSED', 'EADDRNOTAVAIL', 'EAFNOSUPPORT', 'ENETUNREACH', 'EHOSTUNREACH'];
const FIX = 'Check that kube-proxy runs and that this pod uses the host network, or set --kube-proxy.metrics-url.';

export class KubeProxyReader implements Reader<KubeProxyFacts> {
  readonly deadlineMs: number;
  readonly startsFirst = true;
  readonly #client = new Client();
  readonly #complaints = new Set<string>();
  #last?: { url: URL; page: Page };
  #settings?: Settings;
  #countedUses: CountedUses = {};

  constructor(private readonly options: KubeProxyOptions) {
    // Room for this reader's own, more telling, timeouts.
    this.deadlineMs = options.timeoutMs + SECOND;
  }

  async read(context: ReadContext): Promise<KubeProxyFacts> {
    const finding = within(this.options.timeoutMs, context, (signal) => this.#findPage(context, signal));
    // Asked while kube-proxy renders its page, on the guess that it is the process that answered last time.
    const guess = this.#settings;
    const early = guess && this.#askLiveness(guess, context);
    early?.catch(() => undefined);

    const { url, page } = await finding;
    const clock = Date.now() / 1000;
    const same = page.process.startedAt === this.#last?.page.process.startedAt && url.href === this.#last?.url.href;
    if (!same) this.#settings = undefined;
    this.#last = { url, page };
    this.#countedUses = advanceCountedUses(this.#countedUses, page, performance.now());

    // The page alone says that kube-proxy is up; the rest may be missing.
    const restBy = performance.now() + REST_TIMEOUT_MS;
    const settings = await this.#readSettings(url, context);
    const { mode, config, healthUrl } = settings;
    const asked =
      same && guess && healthUrl?.href === guess.healthUrl?.href
        ? early
        : this.#askLiveness(settings, context, restBy - performance.now());
    const liveness = healthUrl && (await this.#optional(healthUrl, async () => asked));
    return {
      metricsUrl: url.href,
      clock,
      page,
      mode,
      config,
      liveness,
      countedUses: this.#countedUses,
      requestsPerAttempt: requestsPerAttempt(page.version, config),
    };
  }

  /** Waiting work and failing requests are timed closely. */
  hasNews({ history: { run } }: ReadContext): boolean {
    const isWaiting = Object.values(run?.syncs ?? {}).some(({ waitingSince, syncedAt }) => waitingSince && syncedAt);
    return isWaiting || Object.values(run?.api.streaks ?? {}).some(Boolean);
  }

  /** kube-proxy's page as it sends it, for the relay. */
  openPage(signal: AbortSignal): Promise<IncomingMessage> {
    const url = this.options.metricsUrl ?? this.#last?.url;
    return url ? this.#client.open(url, signal) : Promise.reject(new Error('kube-proxy has not been found'));
  }

  close(): void {
    this.#client.close();
  }

  async #findPage({ snapshot }: ReadContext, signal: AbortSignal): Promise<{ url: URL; page: Page }> {
    const { metricsUrl, nodeIp, timeoutMs } = this.options;
    const known = metricsUrl ?? this.#last?.url;
    const tried = new Set<string>();
    let wrongAnswer: string | undefined;
    const others = metricsUrl ? [] : metricsCandidates(nodeIp, factsOf(snapshot.network));
    for (const url of known ? [known, ...others.filter(({ href }) => href !== known.href)] : others) {
      try {
        return { url, page: await this.#readPage(url, signal) };
      } catch (error) {
        if (signal.aborted)
          throw new Unavailable('timeout', `${url.href} sent no whole page within ${formatDuration(timeoutMs)}`, FIX);
        if (NOBODY_THERE.includes(errorCode(error) ?? '')) tried.add(url.host);
        // Another program on OpenShift's port is no sign of a broken kube-proxy.
        else if (url === known || !isOpenShiftPort(url)) wrongAnswer ??= `${url.href}: ${messageOf(error)}`;
      }
    }
    if (wrongAnswer) throw new Unavailable('failed', wrongAnswer, FIX);
    throw new Unavailable('absent', `nothing listens at ${[...tried].join(', ')}`, FIX);
  }

  async #readPage(url: URL, signal: AbortSignal): Promise<Page> {
    const response = await this.#client.open(url, signal);
    if (response.statusCode !== 200) {
      response.destroy();
      throw new Error(`HTTP status ${response.statusCode}`);
    }
    const reader = new PageReader();
    for await (const chunk of bounded(response, MAX_PAGE_BYTES)) reader.write(chunk);
    const page = reader.end();
    // Pages are sorted by name, so one that was cut between two lines lacks this series.
    if (page.process.startedAt === undefined && this.#last?.page.process.startedAt !== undefined) {
      throw new Error('the page is cut short');
    }
    return page;
  }

  async #readSettings(metricsUrl: URL, context: ReadContext): Promise<Settings> {
    const known = this.#settings;
    const maxAgeMs = SETTINGS_MAX_AGE_MS[this.#last?.page.process.startedAt ? 'withStartTime' : 'without'];
    if (known?.config && known.mode && performance.now() - known.at < maxAgeMs) return known;
    return within(REST_TIMEOUT_MS, context, async (signal) => {
      const read = <Value>(path: string, parse: (body: string) => Value): Promise<Value | undefined> => {
        const url = new URL(path, metricsUrl);
        return this.#optional(url, async () => {
          const { status, body } = await this.#client.text(url, signal);
          if (status !== 200) throw new Error(`HTTP status ${status}`);
          return parse(body);
        });
      };
      const running = await read('proxyMode', parseMode);
      const config = (await read('configz', (body) => parseConfigz(body, running))) ?? known?.config;
      const mode = running ?? known?.mode ?? (MODE.test(config?.mode ?? '') ? config?.mode : undefined);
      const healthUrl = this.options.healthUrl ?? healthUrlFor(metricsUrl, config);
      return (this.#settings = { mode, config, healthUrl, at: performance.now() });
    });
  }

  #askLiveness(
    { healthUrl }: Settings,
    context: ReadContext,
    timeoutMs = REST_TIMEOUT_MS,
  ): Promise<Liveness | undefined> | undefined {
    return healthUrl && within(timeoutMs, context, (signal) => readLiveness(this.#client, healthUrl, signal));
  }

  async #optional<Value>(url: URL, read: () => Promise<Value>): Promise<Value | undefined> {
    try {
      return await read();
    } catch (error) {
      if (!this.#complaints.has(url.pathname)) {
        this.#complaints.add(url.pathname);
        this.options.log.warn(
          `Cannot read ${url.href}: ${messageOf(error)}. Checks that need it are unknown while that lasts; see --kube-proxy.metrics-url and --kube-proxy.health-url.`,
        );
      }
      return undefined;
    }
  }
}

const MODE = /^[a-z][a-z0-9-]{0,31}$/;

function parseMode(body: string): string {
  if (!MODE.test(body.trim())) throw new Error('the answer is not the name of a mode');
  return body.trim();
}

async function within<Result>(
  ms: number,
  context: ReadContext,
  run: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const controller = new AbortController();
  const abort = (): void => controller.abort(new Error('no answer in time'));
  const cancel = setFairTimeout(abort, ms);
  context.signal.addEventListener('abort', abort);
  try {
    return await run(controller.signal);
  } finally {
    cancel();
    context.signal.removeEventListener('abort', abort);
  }
}
