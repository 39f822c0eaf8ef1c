#!/usr/bin/env bash
# Installs whatever the lab lacks, from Debian and conda-forge. Does nothing when all is there.
set -euo pipefail
source "$(dirname "$0")/paths.sh"

DEBIAN_PACKAGES=(
  buildah busybox-static chromium conntrack curl dbus-daemon etcd-server firewalld git iproute2 ipset iptables
  iputils-arping ipvsadm kmod mmdebstrap nftables openssl procps prometheus prometheus-alertmanager
  prometheus-node-exporter runc ufw user-mode-linux
)

# folder in the cache | program | conda-forge package | whether the program goes on PATH
CONDA_PACKAGES=(
  'kube-apiserver|kube-apiserver|kubernetes-server=1.34.3|yes'
  'kubectl|kubectl|kubernetes-client=1.34.3|yes'
  'helm|helm|kubernetes-helm|yes'
  'node-24|node|nodejs=24|no'
  'kube-proxy-1.17.5|kube-proxy|kubernetes-node=1.17.5|no'
  'kube-proxy-1.29.4|kube-proxy|kubernetes-node=1.29.4|no'
  'kube-proxy-1.32.3|kube-proxy|kubernetes-node=1.32.3|no'
  'kube-proxy-1.34.3|kube-proxy|kubernetes-node=1.34.3|no'
)

missing_debian_packages() {
  local installed
  installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' "${DEBIAN_PACKAGES[@]}" 2>/dev/null || true)
  for package in "${DEBIAN_PACKAGES[@]}"; do
    [[ $'\n'$installed$'\n' == *$'\n'"installed $package"$'\n'* ]] || echo "$package"
  done
}

missing_conda_packages() {
  for entry in "${CONDA_PACKAGES[@]}"; do
    [[ -e $LAB_CACHE/${entry%%|*}/.installed ]] || echo "$entry"
  done
}

install_debian_packages() (
  # Debian would otherwise start etcd and Prometheus on this machine's own ports.
  if [[ ! -e /usr/sbin/policy-rc.d ]]; then
    trap 'rm -f /usr/sbin/policy-rc.d' EXIT
    printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d
    chmod +x /usr/sbin/policy-rc.d
  fi
  export DEBIAN_FRONTEND=noninteractive
  apt-get -qq update
  local install=(apt-get -qq -o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0 install --no-install-recommends)
  "${install[@]}" --download-only "$@" >/dev/null
  # In an empty network namespace, so that no package's scripts can reach this machine's firewall.
  unshare --net "${install[@]}" --no-download "$@" >/dev/null
  # Nor should they start at the next boot.
  for package in "$@"; do
    case $package in
      etcd-server) rm -f /etc/systemd/system/multi-user.target.wants/etcd.service ;;
      prometheus*) rm -f "/etc/systemd/system/multi-user.target.wants/$package.service" ;;
      firewalld | ufw)
        rm -f "/etc/systemd/system/multi-user.target.wants/$package.service" /etc/rc?.d/[SK]??"$package"
        # Through this alias, a D-Bus call would start firewalld.
        [[ $package == ufw ]] || rm -f /etc/systemd/system/dbus-org.fedoraproject.FirewallD1.service
        ;;
    esac
  done
)

install_conda_package() {
  local folder program package on_path options=()
  IFS='|' read -r folder program package on_path <<<"$1"
  echo "lab: installing $package" >&2
  # The Go programs need nothing but libc.
  [[ $package == kubernetes-* ]] && options=(--no-deps)
  rm -rf "${LAB_CACHE:?}/$folder"
  micromamba create --quiet --yes --root-prefix "$LAB_CACHE/micromamba" --prefix "$LAB_CACHE/$folder" \
    --override-channels --channel conda-forge "${options[@]}" "$package" >/dev/null
  [[ -x $LAB_CACHE/$folder/bin/$program ]] || fail "$package did not provide $program"
  [[ $on_path == yes ]] && ln -sf "../$folder/bin/$program" "$LAB_CACHE/bin/$program"
  touch "$LAB_CACHE/$folder/.installed"
}

command -v dpkg-query >/dev/null || fail 'the tools are installed with apt, so this needs Debian 12'
[[ -z $(missing_debian_packages)$(missing_conda_packages) ]] && exit 0

[[ $EUID == 0 ]] || fail 'some tools are missing, and installing them needs root'
mkdir -p "$LAB_CACHE/bin"
exec 9>"$LAB_CACHE/install.lock"
flock 9

mapfile -t conda < <(missing_conda_packages)
mapfile -t debian < <(missing_debian_packages)
if ((${#conda[@]})) && ! command -v micromamba >/dev/null; then
  fail 'micromamba is not on PATH; it installs Kubernetes, Helm and Node 24 from conda-forge'
fi

# The two sources are independent, so they install side by side.
(for entry in "${conda[@]}"; do install_conda_package "$entry"; done) &
conda_job=$!
if ((${#debian[@]})); then
  echo "lab: installing ${debian[*]}" >&2
  install_debian_packages "${debian[@]}"
fi
wait "$conda_job"
