#!/bin/bash
# Builds, in the folder given, a guest with real Docker and Podman. It has perf, strace and gdb, and no PostgreSQL.
# Its two images resemble the official ones: `pg:debian` has bash and perl, and `pg:busybox`, like Alpine's, has
# bash and busybox. Everything comes from Debian. It needs root.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin
out=$1
root=$out/root debian=$out/debian busybox=$out/busybox
trap 'rm -rf --one-file-system "$debian" "$busybox"' EXIT

bootstrap() {
  mmdebstrap --quiet --mode=root --variant=apt --architectures=amd64 --format=directory \
    --dpkgopt=force-unsafe-io --dpkgopt='path-exclude=/usr/share/doc/*' \
    --dpkgopt='path-exclude=/usr/share/man/*' --dpkgopt='path-exclude=/usr/share/locale/*' "$@"
}

install_host() {
  bootstrap --dpkgopt='path-exclude=/lib/modules/*/kernel/sound/*' \
    --dpkgopt='path-exclude=/lib/modules/*/kernel/drivers/gpu/*' \
    --dpkgopt='path-exclude=/lib/modules/*/kernel/drivers/media/*' \
    --dpkgopt='path-exclude=/lib/modules/*/kernel/drivers/net/*/*' \
    --include=linux-image-amd64,tiny-initramfs,busybox-static,kmod,cpio,xz-utils,mount \
    --include=openssh-server,sudo,procps,iproute2,linux-perf,strace,gdb,binutils,docker.io,podman,crun \
    bookworm "$root"
  chroot "$root" useradd --create-home --shell /bin/bash --password '*' --uid 2000 --groups docker developer
  mkdir -p "$root/etc/docker" "$root/images"
  echo '{"ip": "127.0.0.1"}' >"$root/etc/docker/daemon.json" # where `-p` publishes
  printf '[engine]\ncgroup_manager="cgroupfs"\nevents_logger="file"\n' >"$root/etc/containers/containers.conf"
  printf '[storage]\ndriver="overlay"\nrunroot="/run/containers"\ngraphroot="/var/lib/containers"\n' \
    >"$root/etc/containers/storage.conf"
}

# As in the official image, postgres is uid 999 and `docker exec` enters as root.
install_debian_image() {
  bootstrap --essential-hook='chroot "$1" sh -c "echo postgres:x:999:999::/var/lib/postgresql:/bin/bash >>/etc/passwd
      echo postgres:x:999: >>/etc/group"; mkdir -p "$1/etc/postgresql-common/createcluster.d"
      echo "create_main_cluster = false" >"$1/etc/postgresql-common/createcluster.d/none.conf"' \
    --include=postgresql-15,gosu bookworm "$debian"
  # Under emulation, JIT would double the time of each import, and initdb that of each start.
  rm -r "$debian"/usr/lib/postgresql/15/lib/{llvmjit*,bitcode} "$debian"/usr/lib/x86_64-linux-gnu/lib{LLVM,z3}*
  local cluster=/usr/share/postgresql/cluster
  install -d -o 999 "$debian$cluster"
  LC_ALL=C.UTF-8 chroot --userspec=999:999 "$debian" \
    /usr/lib/postgresql/15/bin/initdb -N -A trust --wal-segsize=1 -D $cluster >/dev/null
  printf "listen_addresses = '*'\ndynamic_shared_memory_type = posix\n" >>"$debian$cluster/postgresql.conf"
  chmod -R a+rX "$debian$cluster"
  install /dev/stdin "$debian/usr/local/bin/docker-entrypoint.sh" <<'SCRIPT'
#!/bin/sh
set -e
case $1 in -*) set -- postgres "$@" ;; esac
[ "$1" = postgres ] || exec "$@"
if [ "$(id -u)" = 0 ]; then
  mkdir -p "$PGDATA" /var/run/postgresql
  chown postgres:postgres "$PGDATA" /var/run/postgresql
  chmod 700 "$PGDATA"
  exec gosu postgres "$0" "$@"
fi
[ -s "$PGDATA/PG_VERSION" ] || cp -r /usr/share/postgresql/cluster/* "$PGDATA"
exec "$@"
SCRIPT
}

# Its libc is glibc, where Alpine has musl.
install_busybox_image() {
  mkdir -p "$busybox"/{usr/{bin,lib,lib64},etc,run,tmp,var/lib/postgresql}
  for folder in bin lib lib64; do ln -s usr/$folder "$busybox/$folder"; done
  ln -s /run "$busybox/var/run"
  chmod 1777 "$busybox/tmp"
  tar -C "$debian" -c usr/{lib,share}/postgresql usr/share/zoneinfo usr/lib/locale/C.utf8 \
    usr/sbin/gosu usr/local/bin usr/bin/bash | tar -C "$busybox" -x
  { chroot "$debian" sh -c 'ldd /usr/lib/postgresql/15/bin/* /bin/bash' || true; } |
    grep -o '[[:space:]]/[^ ]*' | sort -u | while read -r library; do
    chroot "$debian" cat "$library" | install -D /dev/stdin "$busybox$library"
  done
  cp "$root/bin/busybox" "$busybox/usr/bin/"
  chroot "$busybox" /bin/busybox --install -s /usr/bin
  printf 'root:x:0:0::/root:/bin/sh\npostgres:x:70:70::/var/lib/postgresql:/bin/sh\n' >"$busybox/etc/passwd"
  printf 'root:x:0:\npostgres:x:70:\n' >"$busybox/etc/group"
}

install_host &
install_debian_image
wait $!
install_busybox_image
tar -C "$debian" --numeric-owner --exclude='./dev/*' -cf "$root/images/debian.tar" .
tar -C "$busybox" --numeric-owner -cf "$root/images/busybox.tar" .
sh "$(dirname "$0")/build.sh" "$out" pack
