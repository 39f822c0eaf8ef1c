// The client library hides a plugin's prompts, so a login would hang unseen, and it does not set KUBERNETES_EXEC_INFO.
import { spawnSync } from 'node:child_process';
import { basename, resolve } from 'node:path';
import type { User } from '@kubernetes/client-node';
import { messageOf } from '../../../lib/text.ts';

/** A kubeconfig user's `exec`. */
export interface CredentialPlugin {
  readonly apiVersion?: string;
  readonly command: string;
  readonly args?: readonly string[] | null;
  readonly env?: readonly { name: string; value: string }[] | null;
  readonly installHint?: string;
  readonly interactiveMode?: string;
  readonly provideClusterInfo?: boolean;
}

interface ExecCredential {
  status?: { token?: string; clientCertificateData?: string; clientKeyData?: string };
}

function parse(output: string): ExecCredential['status'] {
  try {
    return (JSON.parse(output) as ExecCredential).status;
  } catch {
    // The parser's message would quote the output, which may be a secret.
    return undefined;
  }
}

/** A command with a relative path is found from the folder of its kubeconfig. */
export function runCredentialPlugin(plugin: CredentialPlugin, folder: string, cluster: object): Partial<User> {
  const { apiVersion, command, args, env, installHint = '' } = plugin;
  const interactive = Boolean(process.stdin.isTTY) && plugin.interactiveMode !== 'Never';
  const spec = { interactive, ...(plugin.provideClusterInfo && { cluster }) };
  const { error, status, stdout } = spawnSync(
    basename(command) === command ? command : resolve(folder, command),
    args ?? [],
    {
      encoding: 'utf8',
      stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
      env: {
        ...process.env,
        ...Object.fromEntries((env ?? []).map(({ name, value }) => [name, value])),
        KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion, kind: 'ExecCredential', spec }),
      },
    },
  );
  const failure = (why: string): Error => new Error(`the kubeconfig's credential plugin ${command} ${why}`.trim());
  if (error) throw failure(`could not be run: ${messageOf(error)}. ${installHint.replaceAll(/\s+/g, ' ')}`);
  if (status !== 0) throw failure(`failed with exit code ${status}`);
  const { token, clientCertificateData, clientKeyData } = parse(stdout) ?? {};
  if (!token && !clientCertificateData) throw failure('printed no credentials');
  if (!clientCertificateData) return { token };
  return { token, certData: btoa(clientCertificateData), keyData: btoa(clientKeyData ?? '') };
}
