# The workload that the published programs are optimised for. Code that does not run here is
# compiled for size, so it has every job whose speed matters.
set -eu
exec > /dev/null

sampleprof merge --extbinary flat.txt -o flat.prof
sampleprof merge --text flat.prof -o out.prof
sampleprof merge shards -o out.prof
sampleprof merge --compress-all-sections --use-md5 shards -o out.prof
sampleprof merge --sample-merge-cold-context --sample-trim-cold-context contexts.txt -o contexts.prof
sampleprof merge --text contexts.prof -o out.prof
sampleprof show flat.prof --html out.html
sampleprof overlap flat.txt flat.prof
for script in lines stacks ticks; do
    sampleprof gen --binary "$SAMPLE_KIT/bench/app-line" --perfscript "$script.script" -o out.prof
done
sampleprof gen --binary "$SAMPLE_KIT/bench/app-probe" --perfscript probes.script -o out.prof
sampleprof gen --binary "$FIXTURES/demo/app" --perfdata "$FIXTURES/demo/perf.data" -o out.prof

instrprof merge raw -o all.profdata
instrprof merge --text all.profdata -o all.proftext
instrprof show --all-functions --counts all.proftext

artprof merge -f art-010/good.txt -o art-010.prof
artprof merge -f art-015/good.txt --skip-bad --min-percent 5 -o art-015.prof
artprof dump art-015.prof
artprof compile --apk "$FIXTURES/art/app.apk" -o baseline.prof "$FIXTURES/art/baseline-prof.txt"

codelayout order --symbols layout/symbols.tsv --calls layout/train.calls --page-size 4096 -o order.txt

for shape in asm spmi; do
    # Its exit code for listings that differ.
    jit-analyze --base "$shape/base" --diff "$shape/diff" || [ $? = 255 ]
done
