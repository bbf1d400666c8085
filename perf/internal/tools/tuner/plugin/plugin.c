// An NCCL tuner plugin that applies the rules of kernelgate tune. A call that has no rule, or whose
// rule says auto, is left to NCCL. It needs NCCL 2.24 or newer.
//
//     gcc -O2 -shared -fPIC -o libnccl-tuner-kernelgate.so tuner.c
//     export NCCL_TUNER_PLUGIN=$PWD/libnccl-tuner-kernelgate.so
//     export NCCL_TUNER_CONFIG_FILE=$PWD/nccl_tuner.conf

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// NCCL's results.
enum { SUCCESS = 0, SYSTEM_ERROR = 2, INVALID_ARGUMENT = 4 };
enum { ANY = -1, UNKNOWN = -2 };

// In the order of NCCL's numbers.
static const char *const collectives[] = {"broadcast",     "reduce",    "allgather",
                                          "reducescatter", "allreduce", NULL};
static const char *const algorithms[] = {
    "tree", "ring", "collnet_direct", "collnet_chain", "nvls", "nvls_tree", "pat", NULL};
static const char *const protocols[] = {"ll", "ll128", "simple", NULL};

typedef struct rule {
  int collective, algorithm, protocol;  // the last two are ANY for auto
  size_t from, to;
  int channels, nodes, ranks, pipe_ops, registered;
  struct rule *next;
} rule;

// Returns NCCL's number for a name, or ANY for auto, or UNKNOWN.
static int number_of(const char *name, const char *const *names) {
  for (int i = 0; names[i] != NULL; i++) {
    if (strcmp(name, names[i]) == 0) {
      return i;
    }
  }
  return strcmp(name, "auto") == 0 ? ANY : UNKNOWN;
}

static bool fits(int wanted, size_t actual) { return wanted == ANY || (size_t)wanted == actual; }

// Reads a rule from a line, and reports whether it is valid. The last two fields may be absent.
static bool parse(const char *line, rule *r) {
  char collective[32], algorithm[32], protocol[32];
  *r = (rule){.pipe_ops = ANY, .registered = ANY};
  const int fields = sscanf(line, " %31[^, ] ,%zu ,%zu , %31[^, ] , %31[^, ] ,%d ,%d ,%d ,%d ,%d",
                            collective, &r->from, &r->to, algorithm, protocol, &r->channels,
                            &r->nodes, &r->ranks, &r->pipe_ops, &r->registered);
  if (fields < 8) {
    return false;
  }
  r->collective = number_of(collective, collectives);
  r->algorithm = number_of(algorithm, algorithms);
  r->protocol = number_of(protocol, protocols);
  const bool is_auto = r->algorithm == ANY && r->protocol == ANY;
  return r->collective >= 0 && (is_auto || (r->algorithm >= 0 && r->protocol >= 0));
}

// Frees a list of rules.
static int destroy(void *rules) {
  rule *r = rules;
  while (r != NULL) {
    rule *next = r->next;
    free(r);
    r = next;
  }
  return SUCCESS;
}

// Reads the rules that are for so many ranks and nodes into a list, in their order. *last is the
// pointer that ends the list.
static int read_rules(FILE *file, const char *path, size_t ranks, size_t nodes, rule **last) {
  char line[1024];
  for (int number = 1; fgets(line, sizeof line, file) != NULL; number++) {
    const char first = line[strspn(line, " \t\r\n")];
    if (first == '#' || first == '\0') {
      continue;
    }
    rule r;
    if (!parse(line, &r)) {
      fprintf(stderr, "%s:%d: this is no rule; kernelgate tune --conf says why\n", path, number);
      return INVALID_ARGUMENT;
    }
    if (!fits(r.ranks, ranks) || !fits(r.nodes, nodes)) {
      continue;
    }
    *last = malloc(sizeof r);
    if (*last == NULL) {
      return SYSTEM_ERROR;
    }
    **last = r;
    last = &(*last)->next;
  }
  return SUCCESS;
}

// NCCL calls this once for each communicator. Ranks that chose differently would hang, so a rank
// that cannot read the rules fails.
static int init(size_t ranks, size_t nodes, void *log, void **context) {
  (void)log;
  const char *path = getenv("NCCL_TUNER_CONFIG_FILE");
  if (path == NULL) {
    path = "nccl_tuner.conf";
  }
  *context = NULL;
  FILE *file = fopen(path, "r");
  if (file == NULL) {
    perror(path);
    return SYSTEM_ERROR;
  }
  rule *rules = NULL;
  const int result = read_rules(file, path, ranks, nodes, &rules);
  fclose(file);
  if (result == SUCCESS) {
    *context = rules;
  } else {
    destroy(rules);
  }
  return result;
}

// NCCL calls this for each collective, and then takes the cheapest pair of algorithm and protocol
// in its table of costs. So a rule applies by making its pair free. A cost below 0 marks a pair
// that NCCL cannot run here, or that is not safe.
static int choose(void *rules, int collective, size_t bytes, int pipe_ops, float **table,
                  int algorithm_count, int protocol_count, int registered, int *channels) {
  float *costs = (float *)table;
  for (const rule *r = rules; r != NULL; r = r->next) {
    if (r->collective != collective || bytes < r->from || bytes > r->to) {
      continue;
    }
    if (!fits(r->pipe_ops, pipe_ops) || !fits(r->registered, registered)) {
      continue;
    }
    if (r->algorithm != ANY) {
      if (r->algorithm >= algorithm_count || r->protocol >= protocol_count) {
        continue;
      }
      float *cost = &costs[r->algorithm * protocol_count + r->protocol];
      if (*cost < 0) {
        continue;
      }
      *cost = 0;
    }
    if (r->channels > 0) {
      *channels = r->channels;
    }
    break;
  }
  return SUCCESS;
}

// Version 4 of NCCL's interface for tuners.
const struct {
  const char *name;
  int (*init)(size_t, size_t, void *, void **);
  int (*choose)(void *, int, size_t, int, float **, int, int, int, int *);
  int (*destroy)(void *);
} ncclTunerPlugin_v4 = {"kernelgate", init, choose, destroy};
