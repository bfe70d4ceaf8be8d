# What an expert would send in one ssh call to investigate the clock, with each command run once.
# It counts libc's calls with a breakpoint, which is quicker than `perf probe` and touches one process.
set -e
database=$1 programs=$2
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
mkfifo "$folder/in" "$folder/out"
"$programs/psql" -XAtq "$database" <"$folder/in" >"$folder/out" &
exec 3>"$folder/in" 4<"$folder/out"

explain='echo "EXPLAIN ANALYZE SELECT count(*) FROM generate_series(1, 10000);" >&3
  while read -r line <&4; do case $line in Execution*) echo "$line"; break; esac; done'
echo 'SELECT pg_backend_pid();' >&3
read -r pid <&4

sh -c "$explain"
"$programs/pg_test_timing" -d 1
perf stat -e 'syscalls:sys_enter_clock_*' -p "$pid" -- sh -c "$explain"
gdb -batch -ex 'disassemble InstrStartNode' "/proc/$pid/exe"
set -- $(grep -m1 '/libc[.]so' "/proc/$pid/maps" | tr '-' ' ' | awk '{ print $1 }') \
  $(nm -D "$(awk '/\/libc[.]so/ { print $6; exit }' "/proc/$pid/maps")" | grep -m1 -w clock_gettime)
perf stat -e "mem:$(printf '0x%x' $((0x$1 + 0x$2))):xu" -p "$pid" -- sh -c "$explain"
cd /sys/devices/system/clocksource/clocksource0
cat current_clocksource available_clocksource
dmesg | grep -i -E 'clocksource|tsc' || true
