#!/usr/bin/env bash
# Run by the Dockerfile: gathers the exporter, Node and their libraries into one folder.
set -euo pipefail
root=$1
node=$(command -v node)
sources=()

# Copies each file to the same path in the image, following links.
take() {
  for path in "$@"; do
    install -D "$path" "$root$(realpath --no-symlinks "$path")"
    sources+=("$path" "$(realpath "$path")")
  done
}

# Only the glibc build of koffi's addon is ever loaded.
rm -rf /app/node_modules/@koromix/*/musl_* /app/node_modules/koffi/{doc,lib,vendor}
mkdir -p "$root/app"
cp -r /app/{dist,node_modules,package.json,LICENSE} "$root/app"

mapfile -t libraries < <(
  ldd "$node" /app/node_modules/@koromix/*/*/koffi.node |
    sed -nE 's|^\s+(.* => )?(/\S+) \(0x.*|\2|p' | sort -u
)
take "$node" "${libraries[@]}" /etc/os-release

# Node is the first process and gets signals itself. NODE_OPTIONS refuses this flag, and there is no shell to pass it.
sed -i -e "1i #!$node --optimize-for-size" -e '1{/^#!/d}' "$root/app/dist/kube-proxy-exporter.js"
mkdir -p "$root/usr/local/bin"
ln -s /app/dist/kube-proxy-exporter.js "$root/usr/local/bin/kube-proxy-exporter"

install -d -m 1777 "$root/run/kube-proxy-exporter"
printf '%s\n' root:x:0:0::/:/sbin/nologin nobody:x:65534:65534::/:/sbin/nologin >"$root/etc/passwd"
printf '%s\n' root:x:0: nogroup:x:65534: >"$root/etc/group"

# Licences, and the package records that vulnerability scanners look for in an image with no dpkg.
mapfile -t packages < <(dpkg-query --search "${sources[@]}" 2>/dev/null | grep -v '^diversion' | cut -d: -f1 | sort -u)
mkdir -p "$root/var/lib/dpkg/status.d"
for package in "${packages[@]}"; do
  dpkg-query --status "$package" >"$root/var/lib/dpkg/status.d/$package"
done
for licence in $(printf '/usr/share/doc/%s/copyright ' "${packages[@]}") /usr/local/LICENSE; do
  if [[ -e $licence ]]; then install -D -m 644 "$licence" "$root$licence"; fi
done
