# shellcheck shell=bash
# Builds the command, and adds the inputs that the manual names to a copy of folder/.

go build -o "$PROGRAMS/kernelgate" ./ci/kernelgate
printf '#!/bin/sh\nsleep 0.1\n' >"$PROGRAMS/python"
chmod +x "$PROGRAMS/python"

# A user's module, with a baseline on its main branch.
cp "$CHECKOUT"/go.{mod,sum} .
go mod edit -module example.com/user -require github.com/kernelgate/kernelgate@v0.0.0 -replace "github.com/kernelgate/kernelgate=$CHECKOUT"
kernelgate run >old.txt
kernelgate record --from old.txt
git init --quiet
publish

# Results, with one of Grid's rows and the costs of a training step.
cp -R "$CHECKOUT/baselines/published" baselines
KERNELGATE_BACKEND=cpu kernelgate run --rounds 1 --threads 1 >full.txt \
  --case Bandwidth/op=axpy/bytes=786432,GEMM/impl=native/dtype=float32/m=64/n=64/k=64/batch=1
cat old.txt full.txt >new.txt
cp old.txt results.txt
cp full.txt ours.txt
kernelgate convert full.txt --to usqcd >Benchmark_usqcd.csv
mkdir results
kernelgate run --device all >results/node1.txt

for round in {1..7}; do
  echo "BenchmarkGEMM/impl=native/dtype=float32/m=8/n=8/k=8/batch=1 $round 512 ns/op"
  echo "BenchmarkCollective/op=allreduce/bytes=1024/ranks=2/nodes=1 $round 1024 ns/op"
  echo "BenchmarkCollective/op=sendrecv/bytes=1024/ranks=2/nodes=1 $round 2048 ns/op"
done >step.txt

# samples NAME NANOSECONDS STEP prints ten made-up samples, which are STEP apart.
samples() {
  for i in {0..9}; do
    echo "Benchmark$1 100 $(($2 + i * $3)) ns/op"
  done
}

# One case that gets slower, one that is noisy, and one that stays the same.
gemm=GEMM/impl=native/dtype=complex128/m=16/n=8/k=16/batch=4096
{
  printf 'backend: cpu\ndevice: made-up\nsampling: fresh-processes\n'
  samples $gemm 1000000 2000
  samples Bandwidth/op=copy/bytes=786432 5000 120
  samples Bandwidth/op=dot/bytes=786432 4000 10
} >before.txt
{
  head -n 3 before.txt
  samples $gemm 1121000 2000
  samples Bandwidth/op=copy/bytes=786432 5100 120
  samples Bandwidth/op=dot/bytes=786432 4005 10
} >after.txt

# Other tools' files.
cp all_reduce.log before.log
cp all_reduce.log after.log
sed s/all_reduce/sendrecv/ all_reduce.log >sendrecv.log
cp "$CHECKOUT/baselines/published/collective-tuning.csv" sweep.csv
cp sweep.csv new.csv
for node in head worker; do
  kernelgate convert gpus.csv --to telemetry --node $node >$node.csv
done

# A program that uses Google Benchmark.
cat >bench <<'END'
#!/bin/sh
echo '{"context": {"num_cpus": 2}, "benchmarks": [{"name": "BM_sort", "iterations": 9, "real_time": 5, "cpu_time": 5, "time_unit": "us"}]}'
END
chmod +x bench
