#!/usr/bin/env bash
# work.sh FILE SECONDS: one piece of work. While any part of it lives, it appends "LIFE EVENT TIME" to FILE.
file=$1
life=${3:-$RANDOM-$RANDOM-$RANDOM}
note() { echo "$life $1 ${EPOCHREALTIME/,/.}" >> "$file"; }

if [ "$2" = daemon ]; then
  exec 9<> <(:)
  while note alive; do read -r -t 0.05 -u 9; done
  exit
fi

note began
# It leaves the session and never stops by itself, so only Drover can end it.
setsid bash "$0" "$file" daemon "$life" > /dev/null 2>&1 &
sleep "$2"
note finished
echo "life $life"
