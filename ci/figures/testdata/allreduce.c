// MPI_Allreduce of so many bytes of floats, out of place, as a plain MPI program does it. Prints
// the nanoseconds of the median batch on the slowest rank.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

static int by_size(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  enum { BATCHES = 9, HUGE_PAGE = 2 << 20 };
  const long bytes = atol(argv[1]), n = bytes / 4, calls = 1 + (16 << 20) / bytes;
  const long room = (2 * bytes / HUGE_PAGE + 1) * HUGE_PAGE;
  float *src = aligned_alloc(HUGE_PAGE, room), *dst = src + n;
  madvise(src, room, MADV_HUGEPAGE);  // as ours are
  for (long i = 0; i < 2 * n; i++)
    src[i] = i % 1000;
  double times[1 + BATCHES];
  for (int batch = 0; batch <= BATCHES; batch++) {
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    for (long i = 0; i < calls; i++)
      MPI_Allreduce(src, dst, n, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    times[batch] = (MPI_Wtime() - start) / calls;
  }
  MPI_Allreduce(MPI_IN_PLACE, times, 1 + BATCHES, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  qsort(times + 1, BATCHES, sizeof *times, by_size);  // the first warmed up
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0)
    printf("%.0f\n", 1e9 * times[1 + BATCHES / 2]);
  return MPI_Finalize();
}
