import type { Settings } from './flags.ts';

export function rules(_settings: Settings, _settingsFile: string): Promise<number> {
  return Promise.reject(new Error('rules is not built yet'));
}
