// Runs before the build, and without its tools, so it is plain JavaScript.
try {
  import.meta.resolve('tsx');
} catch {
  console.error(
    'kube-proxy-exporter cannot be built without its devDependencies.\n' +
      'Many versions of npm leave them out when they install a git URL with --global. This command works:\n' +
      '  npm install --global "./$(npm pack --silent GIT_URL)"',
  );
  process.exit(1);
}
