#!/usr/bin/env bash
# Runs the given shichen.exe under wine, as both the daemon and the command line. .ci/windows builds it and calls this.
# shellcheck disable=SC2016 # The variables in single quotes belong to Fluent.
set -euo pipefail

scratch=$(mktemp -d)
export WINEPREFIX=$scratch/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe=' LC_ALL=C.UTF-8

# The daemon's folder, as Windows and as Linux name it.
home='C:\My Game 时辰'
folder="$WINEPREFIX/drive_c/My Game 时辰"
config=$home\\shichen.toml
backup=$home\\backup.db

clean_up() {
  local status=$?
  ((status == 0)) || tail -v -n 40 "$scratch/log" >&2 || true
  # This ends the programs of our own prefix, and no others.
  wineserver --kill || true
  wineserver --wait
  rm -rf "$scratch"
}
trap clean_up EXIT

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

shichen() { timeout 60 wine 'C:\shichen.exe' "$@"; }
public() { shichen "$@" --addr "$public_address"; }
admin() { shichen "$@" --addr "$admin_address" --ca-file "$home\\cert.pem" --token-file "$home\\admin.token"; }
clock_offset() { admin status | sed -En 's/.* offset ([0-9.]+) s .*/\1/p'; }

# Takes a text and a command, which must succeed and print that text.
prints() { output=$("${@:2}" 2>&1) && [[ $output == *"$1"* ]]; }
expect() { prints "$@" || fail "\`${*:2}\` should print '$1', and printed: $output"; }

expect_refusal() {
  if output=$("${@:2}" 2>&1) || [[ $output != *"$1"* ]]; then
    fail "\`${*:2}\` should fail with '$1', and printed: $output"
  fi
}

eventually() {
  local deadline=$((SECONDS + 60))
  until prints "$@"; do
    ((SECONDS < deadline)) || fail "\`${*:2}\` should come to print '$1', and printed: $output"
    sleep 0.1
  done
}

# Saves its input as Notepad does, with a BOM and CRLF.
save() { sed '1s/^/\xef\xbb\xbf/; s/$/\r/' >"$folder/$1"; }

save_config() {
  save shichen.toml <<END
[server]
listen = "$public_address"
[admin]
listen = "$admin_address"
token_file = "admin.token"
tls = { cert = "cert.pem", key = "key.pem" }
[locales]
dir = 'texts\locales'
[state]
dir = '$home\state'
END
}

start() {
  : >"$scratch/log"
  wine 'C:\shichen.exe' serve --config "$config" --log-format json 2>>"$scratch/log" &
  daemon=$!
  eventually 'shichen is listening' cat "$scratch/log"
  read -r public_address admin_address < <(jq -Rr 'fromjson? | select(.admin) | "\(.public) \(.admin)"' "$scratch/log")
  public health >/dev/null || fail "the daemon is not ready"
}

echo "Set up wine"
mkdir "$WINEPREFIX"
wineserver --persistent
wineboot --init >"$scratch/log" 2>&1
cp "$1" "$WINEPREFIX/drive_c/shichen.exe"
x86_64-w64-mingw32-gcc -shared "$(dirname "$0")/bcryptprimitives.c" -o "$WINEPREFIX/drive_c/bcryptprimitives.dll"

echo "Start"
mkdir -p "$folder/texts/locales"
public_address=127.0.0.1:0 admin_address=127.0.0.1:0
save_config
save texts/locales/de.ftl <<<'table-604 = Es ist { $time } Uhr'
openssl rand -hex 32 | save admin.token
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -keyout "$folder/key.pem" -out "$folder/cert.pem" \
  -subj /CN=shichen -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE 2>"$scratch/log"
expect 'locales de, en' shichen check --config "$config"
start

echo "Report, command and create a world"
expect stepped admin report --time 2030-01-01T00:00:00Z --bias UTC+8
expect 'server time  2030-01-01T00:' admin status
offset=$(clock_offset)
expect paused admin pause
expect 17:00 admin set 17:00 --reason 夜市
expect 22:00 admin world create cave --at 22:00 --paused
expect 'Es ist 17:00 Uhr' public now --locale de

echo "Edit a locale and the config"
save texts/locales/de.ftl <<<'table-604 = Schlag { $time } Uhr'
eventually 'Schlag 17:00 Uhr' public now --locale de
printf '[worlds.noon]\r\nfrozen_at = "12:00"\r\n' >>"$folder/shichen.toml"
eventually 12:00 public now --world noon

expect_state_kept() {
  local kept
  kept=$(clock_offset)
  jq -en "$kept - $offset | fabs < 0.5" >/dev/null || fail "server time's offset went from $offset s to $kept s"
  expect '酉（17时）  17:00  day  DN 0.00  paused' public now
  expect 22:00 public now --world cave
  expect 夜市 admin history
}

echo "Kill, and restart on the same ports"
kill -KILL "$daemon"
wait "$daemon" 2>/dev/null || true
# The addresses now have the ports that the daemon chose.
save_config
start
expect_state_kept

echo "Back up, stop with Ctrl-C, and restore"
expect wrote admin backup "$backup"
# The second replaces the first.
expect wrote admin backup "$backup"
expect 19:00 admin advance 2h
expect_refusal 'another daemon is using the state folder' shichen restore "$backup" --config "$config"
kill -INT "$daemon"
eventually 'shutting down' cat "$scratch/log"
wait "$daemon" || fail "the daemon exited with $? at Ctrl-C"
expect restored shichen restore "$backup" --config "$config"
start
expect_state_kept
echo "The smoke test passed"
