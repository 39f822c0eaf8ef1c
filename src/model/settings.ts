// What both the flags and a reader of an exporter's pod must know.
export const DEFAULT_LISTEN_ADDRESS = ':10349';

export function environmentName(flag: string): string {
  return `KUBE_PROXY_EXPORTER_${flag.toUpperCase().replace(/[.-]/g, '_')}`;
}
