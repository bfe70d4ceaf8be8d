#!/bin/sh
# Installs the packages given, as root. The lab runs servers of its own, so the services that these
# packages bring are neither started now nor enabled at boot. Services already there are left alone.
set -eu
PATH=$PATH:/usr/sbin:/sbin
export DEBIAN_FRONTEND=noninteractive

new_services=
for service in ssh postgresql pgbouncer; do
  [ -e "/etc/init.d/$service" ] || [ -e "/lib/systemd/system/$service.service" ] ||
    new_services="$new_services $service"
done

# Debian's packages ask this program before they start a service, and 101 is its "no".
policy=/usr/sbin/policy-rc.d
own_policy=
if [ ! -e "$policy" ]; then
  own_policy=yes
  printf '#!/bin/sh\nexit 101\n' >"$policy"
  chmod 755 "$policy"
fi

finish() {
  [ -z "$own_policy" ] || rm -f "$policy"
  for service in $new_services; do
    [ ! -e "/etc/init.d/$service" ] || update-rc.d "$service" disable || true
    for unit in "$service.service" "$service.socket"; do
      [ ! -e "/lib/systemd/system/$unit" ] || systemctl disable "$unit" || true
    done
  done >/dev/null 2>&1
}
trap finish EXIT
trap 'exit 130' INT TERM HUP

# One unreachable source fails the update, though the packages may come from another.
apt-get update -qq || true
apt-get install -qq --yes --no-install-recommends --no-upgrade -o DPkg::Lock::Timeout=300 "$@" >/dev/null
