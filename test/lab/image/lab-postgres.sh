#!/bin/sh
# Usage, in the guest: lab-postgres stop | start [CGROUP [SETTINGS [PREFIX...]]]
# Runs Debian's cluster in CGROUP, with the lines SETTINGS added to its configuration.
set -eu
bin=$(echo /usr/lib/postgresql/*/bin)
config=$(echo /etc/postgresql/*/main)
log=/var/log/postgresql/server.log
state=/run/lab-postgres.pid

join_cgroup() {
  if [ -f /sys/fs/cgroup/cgroup.controllers ]; then
    group=/sys/fs/cgroup
    for name in $(echo "$1" | tr / ' '); do
      echo '+cpu +memory +io +cpuset' >"$group/cgroup.subtree_control"
      group=$group/$name
      mkdir -p "$group"
    done
    echo 0 >"$group/cgroup.procs"
  else
    for controller in cpu memory blkio; do
      mkdir -p "/sys/fs/cgroup/$controller/$1"
      echo 0 >"/sys/fs/cgroup/$controller/$1/cgroup.procs"
    done
  fi
}

start() {
  cgroup=${1:-postgres}
  printf "listen_addresses = '*'\nssl = off\n%s\n" "${2-}" >"$config/conf.d/lab.conf"
  # What comes through the forwarded port may be anyone on the machine.
  printf 'local all all trust\nhost all all 127.0.0.1/32 trust\nhost all all ::1/128 trust\nhost all all all md5\n' >"$config/pg_hba.conf"
  shift $(($# < 2 ? $# : 2))
  chown postgres:postgres /run/postgresql
  cd /
  (
    join_cgroup "$cgroup"
    exec setsid "$@" setpriv --reuid postgres --regid postgres --init-groups \
      "$bin/postgres" -D /var/lib/postgresql/*/main -c "config_file=$config/postgresql.conf"
  ) </dev/null >"$log" 2>&1 &
  echo $! >"$state"
  until grep -qs 'ready to accept connections' "$log"; do
    kill -0 $! 2>/dev/null || { cat "$log" >&2; exit 1; }
    sleep 0.2
  done
}

stop() {
  # Found by session, since behind a prefix the server's own pid file may be of another namespace.
  leader=$(cat "$state")
  pkill -INT --oldest --session "$leader" --exact postgres || true
  while kill -0 "$leader" 2>/dev/null; do sleep 0.1; done
  rm -f "$log"
}

"$@"
