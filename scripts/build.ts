// Bundles the exporter into dist/, or into the folder given as the first argument.
import { chmodSync, cpSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { build, type Plugin } from 'esbuild';

const root = join(import.meta.dirname, '..');
const outdir = resolve(process.argv[2] ?? join(root, 'dist'));

// iconv-lite is half of express by size, and decodes request bodies, which are never read.
const withoutIconv: Plugin = {
  name: 'without-iconv',
  setup: (bundler) => bundler.onLoad({ filter: /node_modules[\\/]iconv-lite[\\/]/ }, () => ({ contents: '' })),
};

rmSync(join(outdir, 'chunks'), { recursive: true, force: true });
await build({
  absWorkingDir: root,
  entryPoints: { 'kube-proxy-exporter': 'src/commands/bin.ts' },
  outdir,
  bundle: true,
  // The Kubernetes client and TLS stay in chunks of their own, which cost no memory until they are used.
  splitting: true,
  chunkNames: 'chunks/[name]-[hash]',
  format: 'esm',
  platform: 'node',
  target: 'node20',
  // V8 keeps the source text in memory.
  minify: true,
  legalComments: 'linked',
  external: ['koffi'],
  plugins: [withoutIconv],
  banner: { js: "import{createRequire as __require}from'node:module';const require=__require(import.meta.url);" },
  logLevel: 'warning',
});
chmodSync(join(outdir, 'kube-proxy-exporter.js'), 0o755);
// The status page links to them.
cpSync(join(root, 'docs/runbooks'), join(outdir, 'runbooks'), { recursive: true });
