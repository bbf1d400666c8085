// Asks the plugin about one call, as NCCL does, and prints what it has changed.
//
//     ask_plugin RANKS COLLECTIVE BYTES

#include "../plugin/plugin.c"

int main(int argc, char **argv) {
  enum { ALGORITHMS = 7, PROTOCOLS = 3, LL128 = 1 };
  float costs[ALGORITHMS][PROTOCOLS];
  for (int a = 0; a < ALGORITHMS; a++) {
    for (int p = 0; p < PROTOCOLS; p++) {
      costs[a][p] = p == LL128 ? -1 : 5;
    }
  }
  void *context;
  if (argc != 4 || ncclTunerPlugin_v4.init(atoi(argv[1]), 1, NULL, &context) != SUCCESS) {
    return 1;
  }
  int channels = 0;
  ncclTunerPlugin_v4.choose(context, atoi(argv[2]), atoll(argv[3]), 1, (float **)costs, ALGORITHMS,
                            PROTOCOLS, 0, &channels);
  for (int a = 0; a < ALGORITHMS; a++) {
    for (int p = 0; p < PROTOCOLS; p++) {
      if (costs[a][p] == 0) {
        printf("%s/%s/", algorithms[a], protocols[p]);
      }
    }
  }
  printf("%d", channels);
  return ncclTunerPlugin_v4.destroy(context);
}
