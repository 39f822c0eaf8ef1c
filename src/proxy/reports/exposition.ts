export interface Sample {
  readonly name: string;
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

function parseSample(text: string): Sample {
  // From a copy, since a substring keeps alive the whole chunk that it was cut from.
  const line = Buffer.from(text, 'latin1').toString('latin1');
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
  return { name, labels, value: parseNumber(value) };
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
