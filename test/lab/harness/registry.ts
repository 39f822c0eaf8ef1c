import { createHash } from 'node:crypto';
import { createReadStream, renameSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { LAB_ADDRESS, runFolder } from './environment.ts';
import { listen } from './http.ts';
import type { Kernel } from './kernel.ts';

const MANIFEST = 'application/vnd.oci.image.manifest.v1+json';

export interface Image {
  /** The folder that holds its files. */
  rootfs: string;
  /** `Entrypoint`, `Env` and the like. */
  config: object;
}

interface Descriptor {
  mediaType: string;
  digest: string;
  size: number;
}

/** Answers a container runtime's pulls, in place of every registry. */
export class Registry {
  url = '';
  private readonly folder: string;
  /** By digest, and manifests also by REPOSITORY:TAG. */
  private readonly contents = new Map<string, Descriptor>();
  private readonly server = createServer((request, response) => {
    const [, repository, reference = ''] = /^\/v2\/(.+)\/(?:manifests|blobs)\/([^?]+)/.exec(request.url ?? '') ?? [];
    const found = this.contents.get(reference) ?? this.contents.get(`${repository}:${reference}`);
    if (!found) return void response.writeHead(404).end();
    const { mediaType, size, digest } = found;
    response.writeHead(200, { 'content-type': mediaType, 'content-length': size, 'docker-content-digest': digest });
    if (request.method === 'HEAD') response.end();
    else createReadStream(join(this.folder, digest)).pipe(response);
  });

  constructor(private readonly kernel: Kernel) {
    this.folder = runFolder(kernel.labId, 'registry');
  }

  async start(): Promise<void> {
    this.url = `http://${LAB_ADDRESS}:${await listen(this.server, LAB_ADDRESS)}`;
  }

  /** Names have no registry in them: `library/busybox:latest` is what a pod calls `busybox`. */
  async push(names: string[], { rootfs, config }: Image): Promise<void> {
    // Not compressed, since a guest would take longer to unpack it than to fetch it.
    const archive = join(this.folder, `${encodeURIComponent(names[0]!)}.tar`);
    await this.kernel.run(['tar', '--create', '--file', archive, '--directory', rootfs, '.']);
    const digest = `sha256:${(await this.kernel.run(['sha256sum', archive])).slice(0, 64)}`;
    const layer = { mediaType: 'application/vnd.oci.image.layer.v1.tar', digest, size: statSync(archive).size };
    renameSync(archive, join(this.folder, digest));
    this.contents.set(digest, layer);

    const image = { architecture: 'amd64', os: 'linux', config, rootfs: { type: 'layers', diff_ids: [digest] } };
    const manifest = this.store(MANIFEST, {
      schemaVersion: 2,
      mediaType: MANIFEST,
      config: this.store('application/vnd.oci.image.config.v1+json', image),
      layers: [layer],
    });
    for (const name of names) this.contents.set(name, manifest);
  }

  private store(mediaType: string, document: object): Descriptor {
    const bytes = Buffer.from(JSON.stringify(document));
    const digest = `sha256:${createHash('sha256').update(bytes).digest('hex')}`;
    const descriptor = { mediaType, digest, size: bytes.length };
    writeFileSync(join(this.folder, digest), bytes);
    this.contents.set(digest, descriptor);
    return descriptor;
  }

  stop(): void {
    this.server.close().closeAllConnections();
  }
}
