// The sum of float16 numbers, which MPI lacks, compiled for each instruction set.

KG_FUNC void KG_ISA(half_sum)(void *in, void *inout, int *n, void *type) {
  enum { LANES = KG_VECTOR / 4 };
  const uint16_t *a = in;
  uint16_t *b = inout;
  uint16_t x[LANES] = {0};
  uint16_t y[LANES] = {0};
  int left = *n;
  while (left >= LANES) {
    KG_STORE_HALF(b, KG_LOAD_HALF(a) + KG_LOAD_HALF(b));
    left -= LANES;
    a += LANES;
    b += LANES;
  }
  // The numbers that do not fill a vector are added in x and y.
  memcpy(x, a, 2 * left);
  memcpy(y, b, 2 * left);
  KG_STORE_HALF(y, KG_LOAD_HALF(x) + KG_LOAD_HALF(y));
  memcpy(b, y, 2 * left);
}
