#!/bin/sh
# usage: example_test.sh PROGRAM
set -eu
output=$(timeout 60 "$1" | sort)
expected=$(for rank in 0 1 2 3; do
  for result in 'blocking 6' 'non-blocking 60' 'persistent 600' 'persistent 6000'; do
    echo "rank $rank: $result"
  done
done)
[ "$output" = "$expected" ] || {
  echo "$output"
  exit 1
}
