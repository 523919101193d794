#!/usr/bin/env bash
# work.sh FILE SECONDS: one piece of work. While any part of it lives, it appends "LIFE EVENT TIME" to FILE.
# With "held" for SECONDS it goes on until FILE.released exists, and gives signs of life more often.
file=$1
life=${3:-$RANDOM-$RANDOM-$RANDOM}
note() { echo "$life $1 ${EPOCHREALTIME/,/.}" >> "$file"; }
exec 9<> <(:)
pause() { read -r -t "$1" -u 9 || true; }

if [ -n "$3" ]; then
  while note alive; do pause "$2"; done
  exit
fi

note began
# This daemon leaves the session and never stops by itself, so only Drover can end it.
[ "$2" = held ] && every=0.004 || every=0.05
setsid bash "$0" "$file" "$every" "$life" > /dev/null 2>&1 &
if [ "$2" = held ]; then
  while [ -e "$file" ] && [ ! -e "$file.released" ]; do pause 0.05; done
else
  pause "$2"
fi
note finished
echo "life $life"
