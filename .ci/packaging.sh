# What the checks of the packages share.
set -euo pipefail
shopt -s inherit_errexit

scratch=$(mktemp -d)
target=$(realpath "${CARGO_TARGET_DIR:-target}")
as_root=()
[ "$(id -u)" = 0 ] || as_root=(sudo)

fail() {
  echo "${BASH_SOURCE[-1]}: $*" >&2
  exit 1
}

# Repeats a command until it succeeds, for up to two minutes.
eventually() {
  local deadline=$((SECONDS + 120))
  until "$@" &>"$scratch/attempt"; do
    ((SECONDS < deadline)) || fail "gave up on $*: $(cat "$scratch/attempt")"
    sleep 0.1
  done
}

# Prints the option that gives the dependencies the features that the tests gave them, so that cargo reuses those builds.
features_of_tests() {
  local list=(cargo tree --locked --depth 1 --prefix none --format '{p} {f}' --edges)
  awk 'FNR == 1 { next }
    NR == FNR { is_needed[$1]; next }
    $1 in is_needed { for (i = split($3, features, ","); i > 0; i--) list = list "," $1 "/" features[i] }
    END { print "--features=" substr(list, 2) }' <("${list[@]}" normal) <("${list[@]}" normal,dev)
}

# Runs the README's first session with the given binary.
run_readme() {
  INSTALLED_SHICHEN=$1 cargo test --locked --quiet --test daemon guide::the_readmes_first_session | tee "$scratch/readme"
  grep -q 'ok. 1 passed' "$scratch/readme" || fail "the README's test did not run"
}
