import type { Settings } from './flags.ts';

export function bundle(_settings: Settings): Promise<number> {
  return Promise.reject(new Error('bundle is not built yet'));
}
