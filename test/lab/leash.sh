# Usage: leash.sh SIGNAL COMMAND...
# Becomes COMMAND, beside a watcher that holds descriptor 3. When the other end closes, even because
# its owner was killed, the watcher sends SIGNAL to COMMAND and then ends all that descended from it.
signal=$1
shift
leashed=$$

family() {
  ps -e -o pid= -o ppid= | awk -v root="$leashed" '
    { parent[$1] = $2 }
    END { for (pid in parent) { up = pid; while (up in parent && up != root) up = parent[up]; if (up == root) print pid } }'
}

wait_for() {
  for _ in $(seq 100); do
    ps -o stat= -p "$1" | grep -qv Z || return
    sleep 0.05
  done
}

watch() {
  read -r word <&3
  [ "$word" = exited ] && return
  members=$(family)
  kill -s "$signal" "$leashed"
  wait_for "$leashed"
  kill -s KILL $members
}

# Forked twice, because PostgreSQL takes an unknown child for one of its own.
( (watch </dev/null >/dev/null 2>&1) &)
exec "$@" 3<&-
