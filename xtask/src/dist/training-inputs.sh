# Makes the inputs of training.sh in the current folder. The benchmarks use other seeds and sizes.
set -eu
sample() { python3 -B "$SAMPLE_KIT/gen_large.py" "$@" --seed=7; }

sample flat flat.txt --mb=15
sample flat shards --mb=10 --shards=20
sample cs contexts.txt --mb=15 --probes
sample perf lines.script --mb=15
sample perf stacks.script --mb=3 --stacks
sample perf probes.script --mb=15 --probes --stacks
# Without their branch records, these are timer samples.
awk 'NR == 1 { print; next } { print " " $1 }' lines.script > ticks.script

python3 -B "$INSTR_KIT/gen_large.py" raw --files=20 --functions=15000
for version in 010 015; do
    python3 -B "$ART_KIT/gen_fleet.py" "art-$version" --count=200 --seed=7 --version="$version"
done
python3 -B "$JIT_KIT/gen_large.py" asm --shape=asm --mb=60 --files=20 --rng=7
python3 -B "$JIT_KIT/gen_large.py" spmi --shape=spmi --mb=15 --rng=7

# There is no generator of call graphs, so this is a real one.
mkdir layout
python3 -B "$LAYOUT_KIT/score.py" unpack "$LAYOUT_KIT/data/sqlite" layout
