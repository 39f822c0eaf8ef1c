/** A mapping of the web config. It remembers what was asked of it, so that every other key can be refused. */
export class Section {
  private readonly entries: Map<string, unknown>;
  private readonly known = new Set<string>();

  constructor(
    value: unknown,
    private readonly path = '',
  ) {
    if (value !== null && value !== undefined && !(value instanceof Map)) {
      throw new Error(`${path || 'the file'} must be a mapping of keys to values`);
    }
    this.entries = new Map([...(value ?? [])].map(([key, entry]) => [String(key), entry]));
  }

  get keys(): string[] {
    return [...this.entries.keys()];
  }

  /** An error about one key. Values are left out, as some are secret. */
  problem(key: string, text: string): Error {
    return new Error(`${this.pathOf(key)} ${text}`);
  }

  section(key: string): Section {
    return new Section(this.take(key), this.pathOf(key));
  }

  /** An empty string counts as absent, as it does in Go. */
  text(key: string): string | undefined {
    const value = this.take(key);
    if (value === undefined || typeof value === 'string') return value || undefined;
    if (typeof value === 'number') return String(value);
    throw this.problem(key, 'must be text');
  }

  flag(key: string): boolean | undefined {
    const value = this.take(key);
    if (value === undefined || typeof value === 'boolean') return value;
    // exporter-toolkit reads YAML 1.1, where these are booleans too.
    if (typeof value === 'string' && /^(y|yes|on|n|no|off)$/i.test(value)) return /^(y|yes|on)$/i.test(value);
    throw this.problem(key, 'must be true or false');
  }

  list(key: string): string[] | undefined {
    const value = this.take(key);
    if (value === undefined) return undefined;
    if (Array.isArray(value) && value.every((item) => typeof item === 'string')) return value;
    throw this.problem(key, 'must be a list of names');
  }

  /** What a name given under this key stands for. */
  translate<T>(key: string, name: string, meanings: Readonly<Record<string, T>>): T {
    const meaning = Object.hasOwn(meanings, name) ? meanings[name] : undefined;
    if (meaning !== undefined) return meaning;
    throw this.problem(key, `does not support "${name}"; use one of ${Object.keys(meanings).join(', ')}`);
  }

  choice<T>(key: string, meanings: Readonly<Record<string, T>>, fallback: string): T {
    return this.translate(key, this.text(key) ?? fallback, meanings);
  }

  refuseOtherKeys(): void {
    const other = this.keys.find((key) => !this.known.has(key));
    if (other === undefined) return;
    throw this.problem(other, `is not supported; the keys here are ${[...this.known].join(', ')}`);
  }

  private pathOf(key: string): string {
    return this.path ? `${this.path}.${key}` : key;
  }

  private take(key: string): unknown {
    this.known.add(key);
    return this.entries.get(key) ?? undefined;
  }
}
