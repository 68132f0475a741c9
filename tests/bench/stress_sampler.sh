#!/bin/sh
# Samples and unwinds at 10 kHz in threads that allocate, open libraries, throw and fork. Fails on a hang or a crash.
# Usage: stress_sampler.sh [SECONDS], with instr-run on PATH.
set -eu
seconds=${1:-60}
source=$(dirname "$(realpath "$0")")/../programs/sampling/stress.cpp
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
g++ -O1 -DLIBRARY -shared -fPIC "$source" -o library.so
g++ -O1 -pthread "$source" -o stress
INSTR_SAMPLING_EVENTS=timer@100 INSTR_EXPERIMENT_DIRECTORY=experiment \
    timeout -s KILL $((seconds + 120)) instr-run ./stress ./library.so "$seconds"
hits=$(sed -n 's/.*"period": 100, "hits": \([0-9]*\).*/\1/p' experiment/run.json)
echo "$hits samples"
[ "$hits" -gt 100 ]
