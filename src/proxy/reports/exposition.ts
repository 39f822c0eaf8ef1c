export interface Sample {
  readonly name: string;
  /** Never shared between series, and mostly the same object on the next page, so it can key a cache. */
  readonly labels: ReadonlyMap<string, string>;
  readonly value: number;
}

const MAX_LINE_LENGTH = 64 * 1024;
const NAME = /^[a-zA-Z_:][\w:]*/;
const LABEL = /[ \t]*([a-zA-Z_]\w*)="([^"\\]*(?:\\.[^"\\]*)*)"[ \t]*,?/y;
const VALUE = /^[ \t]+([+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?|[+-]?Inf|NaN)(?:[ \t]+-?\d+)?[ \t]*$/;

export function parseNumber(text: string): number {
  return Number(text.endsWith('Inf') ? `${text}inity` : text);
}

type Series = Omit<Sample, 'value'>;

/** By the text before a line's last space, which is the same on every page. */
const knownSeries = new Map<string, Series>();
const MOST_KNOWN = { series: 2000, length: 300 };

function parseLine(line: string): Sample & { seriesEnd: number } {
  const name = NAME.exec(line)?.[0] ?? '';
  const labels = new Map<string, string>();
  let end = name.length;
  let closed = true;
  if (line[end] === '{') {
    LABEL.lastIndex = ++end;
    for (let label; (label = LABEL.exec(line)); end = LABEL.lastIndex) {
      const [, key = '', value = ''] = label;
      labels.set(key, value.includes('\\') ? value.replace(/\\(.)/g, (_, c: string) => (c === 'n' ? '\n' : c)) : value);
    }
    closed = line[end++] === '}';
  }
  const value = closed ? VALUE.exec(line.slice(end))?.[1] : undefined;
  if (value === undefined) throw new SyntaxError(`malformed line ${JSON.stringify(line.slice(0, 80))}`);
  return { name, labels, value: parseNumber(value), seriesEnd: end };
}

function parseSample(line: string): Sample {
  const space = line.lastIndexOf(' ');
  const known = knownSeries.get(line.slice(0, space));
  const valueText = line.slice(space);
  if (known && VALUE.test(valueText)) return { name: known.name, labels: known.labels, value: parseNumber(valueText) };

  // From a copy, since a substring keeps alive the whole chunk that it was cut from.
  const copy = Buffer.from(line, 'latin1').toString('latin1');
  const { name, labels, value, seriesEnd } = parseLine(copy);
  if (seriesEnd === space && line.length <= MOST_KNOWN.length) {
    if (knownSeries.size === MOST_KNOWN.series) knownSeries.clear();
    knownSeries.set(copy.slice(0, space), { name, labels });
  }
  return { name, labels, value };
}

/**
 * Streams Prometheus text. Only lines that start with one of `prefixes` are parsed: on k3s the rest is megabytes
 * of other components' series.
 */
export class ExpositionParser {
  readonly #wanted: RegExp;
  #carried = '';

  constructor(
    prefixes: readonly string[],
    private readonly onSample: (sample: Sample) => void,
  ) {
    this.#wanted = new RegExp(`\\n(?:${prefixes.join('|')})[^\\r\\n]*`, 'g');
  }

  write(chunk: Buffer): void {
    const text = `\n${this.#carried}${chunk.toString('latin1')}`;
    const whole = text.lastIndexOf('\n');
    this.#carried = text.slice(whole + 1);
    if (this.#carried.length > MAX_LINE_LENGTH) throw new RangeError(`a line is longer than ${MAX_LINE_LENGTH} bytes`);
    for (const line of text.slice(0, whole).match(this.#wanted) ?? []) this.onSample(parseSample(line.slice(1)));
  }

  end(): void {
    if (this.#carried !== '') throw new SyntaxError('the page ends in the middle of a line');
  }
}
