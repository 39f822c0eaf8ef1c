import { Agent, get } from 'node:http';
import { gunzipSync } from 'node:zlib';
import { Metrics, sleep } from '../test/lab/harness/index.ts';

export const SCRAPE_INTERVAL_MS = 15_000;
const TIMEOUT_MS = 10_000;
const HEADERS = {
  accept: 'application/openmetrics-text;version=1.0.0,text/plain;version=0.0.4;q=0.5,*/*;q=0.1',
  'x-prometheus-scrape-timeout-seconds': String(TIMEOUT_MS / 1000),
};

export interface Scrape {
  /** To the last byte. */
  ms: number;
  page: () => Metrics;
}

/** Asks as Prometheus does: for gzip, on one connection that it keeps. */
export class Scraper {
  private readonly agent = new Agent({ keepAlive: true, maxSockets: 1 });

  constructor(
    private readonly url: string,
    private readonly encoding = 'gzip',
  ) {}

  scrape(): Promise<Scrape> {
    const start = performance.now();
    const headers = { ...HEADERS, 'accept-encoding': this.encoding };
    const options = { agent: this.agent, headers, signal: AbortSignal.timeout(TIMEOUT_MS) };
    return new Promise((resolve, reject) => {
      get(`${this.url}/metrics`, options, (response) => {
        const chunks: Buffer[] = [];
        const decode = response.headers['content-encoding'] === 'gzip' ? gunzipSync : (body: Buffer) => body;
        response.on('data', (chunk: Buffer) => chunks.push(chunk)).on('error', reject);
        response.on('end', () => {
          if (response.statusCode !== 200) return reject(new Error(`${this.url} answered ${response.statusCode}`));
          resolve({ ms: performance.now() - start, page: () => new Metrics(decode(Buffer.concat(chunks)).toString()) });
        });
      }).on('error', reject);
    });
  }

  /** The time that each of so many scrapes took, one after another. */
  async time(count: number): Promise<number[]> {
    const times = [];
    while (times.length < count) times.push((await this.scrape()).ms);
    return times;
  }
}

/** Every scraper scrapes so many times, each at its own moment in the interval. */
export async function scrapeSlowly(scrapers: Scraper[], times: number): Promise<void> {
  await Promise.all(
    scrapers.map(async (scraper, index) => {
      const offset = (index * SCRAPE_INTERVAL_MS) / scrapers.length;
      for (let round = 0; round < times; round++) {
        await Promise.all([sleep(offset).then(() => scraper.scrape()), sleep(SCRAPE_INTERVAL_MS)]);
      }
    }),
  );
}
