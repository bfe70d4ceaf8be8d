#!/bin/sh
# Builds the guest's disk, kernel and initramfs in the folder given. Each part is cached by the
# hash of this file, so whatever changes often belongs in init.sh instead.
set -eu
PATH=$PATH:/usr/sbin:/sbin
out=$1
root=$out/root

install_system() {
  mmdebstrap --variant=apt --architectures=amd64 --format=directory \
    --dpkgopt=force-unsafe-io \
    --dpkgopt='path-exclude=/usr/share/doc/*' \
    --dpkgopt='path-exclude=/usr/share/locale/*' \
    --dpkgopt='path-exclude=/lib/modules/*/kernel/sound/*' \
    --dpkgopt='path-exclude=/lib/modules/*/kernel/drivers/gpu/*' \
    --dpkgopt='path-exclude=/lib/modules/*/kernel/drivers/media/*' \
    --dpkgopt='path-exclude=/lib/modules/*/kernel/drivers/net/*/*' \
    --include=linux-image-amd64,tiny-initramfs,busybox-static,kmod,cpio,xz-utils \
    --include=postgresql,openssh-server,sudo,procps,iproute2,python3-minimal \
    --include=linux-perf,strace,gdb,binutils \
    bookworm "$root"
}

add_users() {
  for user in admin plain; do
    chroot "$root" useradd --create-home --shell /bin/bash --password '*' "$user"
  done
  echo 'admin ALL=(ALL:ALL) NOPASSWD: ALL' >"$root/etc/sudoers.d/lab"
  chmod 440 "$root/etc/sudoers.d/lab"
  echo lab >"$root/etc/hostname"
  echo '127.0.0.1 localhost lab' >"$root/etc/hosts"
  : >"$root/etc/resolv.conf"
}

# QEMU starts a bare ELF kernel directly, which spares seconds of emulated decompression.
extract_kernel() {
  offset=$(LC_ALL=C grep -aboP '\xfd7zXZ\x00' "$root/boot/vmlinuz-$version" | head -n 1 | cut -d: -f1)
  tail -c "+$((offset + 1))" "$root/boot/vmlinuz-$version" | chroot "$root" xz -d --single-stream >"$out/kernel"
}

pack_initramfs() {
  mkdir -p "$root/initramfs/bin" "$root/initramfs/modules"
  cp "$root/bin/busybox" "$root/initramfs/bin/"
  number=10
  for module in $(chroot "$root" modprobe -S "$version" --show-depends -a \
    virtio_pci virtio_blk virtio_net crc32c_generic ext4 | awk '$1 == "insmod" && !/intel/ && !seen[$2]++ { print $2 }'); do
    number=$((number + 1))
    cp "$root$module" "$root/initramfs/modules/$number-${module##*/}"
  done
  chroot "$root" sh -c 'cd /initramfs && find . | cpio -o -H newc --quiet' >"$out/initramfs"
  rm -r "$root/initramfs"
}

pack() {
  trap 'rm -rf "$root"' EXIT
  version=$(ls "$root/lib/modules")
  add_users
  extract_kernel
  pack_initramfs
  mke2fs -q -t ext4 -m 0 -d "$root" "$out/disk" 6G
}

if [ "${2-}" = pack ]; then
  pack
elif [ "$(id -u)" = 0 ]; then
  install_system
  pack
else
  # The files belong to subordinate user ids, so they are packed inside the same user namespace.
  chmod 1777 "$out"
  cp "$0" "$out/build.sh"
  install_system
  mmdebstrap --unshare-helper /bin/sh "$out/build.sh" "$out" pack
  chmod 755 "$out"
fi
