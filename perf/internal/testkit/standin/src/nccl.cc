// NCCL, among processes on this machine. A message is a file in the temporary folder.
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <random>

#include "state.h"

struct ncclUniqueId {
  char prefix[128];
};

struct ncclComm {
  std::string prefix;
  int rank;
  int ranks;
  CUctx_st *context;
  // The tuning, as it was forced when the communicator was made.
  std::string algorithm;
  std::string protocol;
  int channels;
  // The number of messages so far, for each rank.
  std::vector<long> sent;
  std::vector<long> received;
};

namespace {

using namespace standin;

// As nccl.h numbers them.
enum : unsigned { kCudaError = 1, kBadArgument = 4, kBadUsage = 5, kInProgress = 7 };
enum : unsigned { kSum = 0, kHalf = 6, kFloat = 7, kDouble = 8 };

size_t Size(unsigned type) {
  if (type == kHalf)
    return 2;
  if (type == kFloat)
    return 4;
  if (type == kDouble)
    return 8;
  return 0;
}

std::string Variable(const char *name) {
  std::string text = std::getenv(name) ? std::getenv(name) : "";
  std::transform(text.begin(), text.end(), text.begin(), ::tolower);
  return text;
}

std::string Path(ncclComm *c, int from, int to, long number) {
  return c->prefix + "-" + std::to_string(from) + "-" + std::to_string(to) + "-" +
         std::to_string(number);
}

void Put(ncclComm *c, int to, const void *data, size_t bytes) {
  const std::string path = Path(c, c->rank, to, c->sent[to]);
  c->sent[to]++;
  const std::string part = path + ".part";
  std::FILE *file = std::fopen(part.c_str(), "wb");
  if (!file)
    std::abort();
  if (std::fwrite(data, 1, bytes, file) != bytes)
    std::abort();
  if (std::fclose(file) != 0)
    std::abort();
  std::rename(part.c_str(), path.c_str());
}

// Ranks that disagree about a size would corrupt memory or hang; here they abort.
void Take(ncclComm *c, int from, void *data, size_t bytes) {
  const std::string path = Path(c, from, c->rank, c->received[from]);
  c->received[from]++;
  std::FILE *file = std::fopen(path.c_str(), "rb");
  while (!file) {
    usleep(50);
    file = std::fopen(path.c_str(), "rb");
  }
  if (std::fread(data, 1, bytes, file) != bytes)
    std::abort();
  if (std::fgetc(file) != EOF)
    std::abort();
  std::fclose(file);
  std::remove(path.c_str());
}

// A send may not end before its receive has begun.
void AwaitTaken(ncclComm *c, int to) {
  while (access(Path(c, c->rank, to, c->sent[to] - 1).c_str(), F_OK) == 0)
    usleep(50);
}

void Add(unsigned type, char *sum, const char *term, size_t n) {
  for (size_t i = 0; i < n; i++) {
    if (type == kHalf) {
      uint16_t *halves = (uint16_t *)sum;
      halves[i] = ToHalf(half_to_float(halves[i]) + half_to_float(((const uint16_t *)term)[i]));
    } else if (type == kFloat) {
      ((float *)sum)[i] += ((const float *)term)[i];
    } else if (type == kDouble) {
      ((double *)sum)[i] += ((const double *)term)[i];
    }
  }
}

void TakeSum(ncclComm *c, unsigned type, char *sum, size_t n) {
  std::vector<char> term(n * Size(type));
  Take(c, 0, sum, term.size());
  for (int from = 1; from < c->ranks; from++) {
    Take(c, from, term.data(), term.size());
    Add(type, sum, term.data(), n);
  }
}

// Made-up costs, in which each protocol and number of channels wins somewhere.
double Cost(const ncclComm *c, size_t bytes) {
  const double latency = c->protocol == "ll" ? 0.5 : 1;
  const double rate = c->protocol == "ll" ? 4e3 : 16e3;
  return (c->algorithm == "tree" ? 1.25 : 1) *
         (latency + 0.05 * c->channels + bytes / rate / c->channels);
}

// The imitated machine has neither NVLink switches nor a collective network.
bool Possible(const ncclComm *c, const std::string &function) {
  return c->algorithm.empty() || c->algorithm == "ring" ||
         (c->algorithm == "tree" && function == "ncclAllReduce");
}

unsigned Queue(const std::string &function, ncclComm *c, CUstream_st *stream, size_t bytes,
               bool valid, std::function<void()> work) {
  std::lock_guard lock(mutex);
  if (Usable(stream) || stream->context != c->context)
    return kCudaError;
  if (!valid || bytes == 0)
    return kBadArgument;
  if (Full(c->context, function))
    return kCudaError;
  const auto succeed = [=] {
    work();
    return kSuccess;
  };
  Enqueue(stream, Cost(c, bytes), [=] { return Perform(c->context, function, succeed); });
  return kSuccess;
}

// A collective whose buffers have so many parts of n elements.
unsigned Collective(const char *function, ncclComm *c, CUstream_st *stream, const void *src,
                    int src_parts, void *dst, int dst_parts, size_t part, bool valid,
                    std::function<void(const char *, char *)> work) {
  if (!Possible(c, function))
    return kBadUsage;
  const char *in = (const char *)Translate((uint64_t)src, src_parts * part);
  char *out = (char *)Translate((uint64_t)dst, dst_parts * part);
  // In place, the smaller buffer is this rank's part of the larger.
  const size_t in_offset = src_parts > 1 ? c->rank * part : 0;
  const size_t out_offset = dst_parts > 1 ? c->rank * part : 0;
  const bool in_place = in + in_offset == out + out_offset;
  if (!in_place && Overlap(in, src_parts * part, out, dst_parts * part))
    valid = false;
  return Queue(function, c, stream, std::max(src_parts, dst_parts) * part, valid && in && out,
               [=] { work(in, out); });
}

bool IsRank(const ncclComm *c, int rank) { return rank >= 0 && rank < c->ranks; }

struct Transfer {
  bool sends;
  void *data;
  size_t bytes;
  int peer;
  ncclComm *comm;
  CUstream_st *stream;
};
thread_local std::vector<Transfer> grouped;
thread_local int depth;

// Stricter than NCCL, where a transfer outside a group only may deadlock.
unsigned Group(Transfer t) {
  if (depth == 0)
    return kBadUsage;
  t.data = Translate((uint64_t)t.data, t.bytes);
  if (!t.data || !IsRank(t.comm, t.peer))
    return kBadArgument;
  for (const Transfer &other : grouped) {
    if (other.stream != t.stream || other.comm != t.comm)
      return kBadUsage;  // not modelled
    const bool both_only_read = t.sends && other.sends;
    if (!both_only_read && Overlap(t.data, t.bytes, other.data, other.bytes))
      return kBadArgument;
  }
  grouped.push_back(t);
  return kSuccess;
}

}  // namespace

extern "C" {

unsigned ncclGetVersion(int *version) {
  *version = Number("nccl", 99999);
  return *version < 0 ? kBadArgument : kSuccess;
}

const char *ncclGetErrorString(unsigned status) {
  if (status == kBadUsage)
    return "invalid usage";
  if (status == kCudaError)
    return "unhandled cuda error";
  return "the stand-in refused";
}

const char *ncclGetLastError(ncclComm *) { return ""; }

unsigned ncclGetUniqueId(ncclUniqueId *id) {
  std::random_device random;
  std::memset(id, 0xa5, sizeof *id);
  const char *folder = std::getenv("TMPDIR");
  const size_t length = std::snprintf(id->prefix, sizeof *id, "%s/standin-%x%x",
                                      folder ? folder : "/tmp", random(), random());
  return length < sizeof *id ? kSuccess : kBadArgument;
}

unsigned ncclCommInitRank(ncclComm **comm, int ranks, ncclUniqueId id, int rank) {
  if (Usable())
    return kCudaError;
  if (rank < 0 || rank >= ranks || id.prefix[0] != '/')
    return kBadArgument;
  const std::string most = Variable("NCCL_MAX_NCHANNELS");
  ncclComm c;
  c.prefix = id.prefix;
  c.rank = rank;
  c.ranks = ranks;
  c.context = current;
  c.algorithm = Variable("NCCL_ALGO");
  c.protocol = Variable("NCCL_PROTO");
  c.channels = most.empty() ? 4 : std::stoi(most);
  c.sent.resize(ranks);
  c.received.resize(ranks);
  // As in NCCL, no two ranks may have the same GPU of the same host, or slices of the same card.
  const int card = Number("mig", 0) ? 0 : Physical(current);
  size_t place = std::hash<std::string>()(Variable("NCCL_HOSTID")) + card;
  std::set<size_t> places;
  for (int to = 0; to < ranks; to++)
    Put(&c, to, &place, sizeof place);
  for (int from = 0; from < ranks; from++) {
    Take(&c, from, &place, sizeof place);
    places.insert(place);
  }
  const std::set<std::string> algorithms = {
      "", "tree", "ring", "collnetdirect", "collnetchain", "nvls", "nvlstree", "pat"};
  if ((int)places.size() < ranks || !algorithms.count(c.algorithm))
    return kBadUsage;
  *comm = new ncclComm(c);
  return Variable("NCCL_COMM_BLOCKING") == "0" ? kInProgress : kSuccess;
}

unsigned ncclCommGetAsyncError(ncclComm *, unsigned *status) {
  *status = kSuccess;
  return kSuccess;
}

// As in NCCL, it waits for the other ranks.
unsigned ncclCommDestroy(ncclComm *c) {
  std::lock_guard lock(mutex);
  if (!c)
    return kSuccess;
  DrainAll();
  if (!c->context->retained || c->context->sticky)
    return kCudaError;
  char leaving = 0;
  for (int to = 0; to < c->ranks; to++)
    Put(c, to, &leaving, 1);
  for (int from = 0; from < c->ranks; from++)
    Take(c, from, &leaving, 1);
  delete c;
  return kSuccess;
}

unsigned ncclAllReduce(const void *src, void *dst, size_t n, unsigned type, unsigned op,
                       ncclComm *c, CUstream_st *stream) {
  const size_t part = n * Size(type);
  return Collective(__func__, c, stream, src, 1, dst, 1, part, op == kSum, [=](auto in, auto out) {
    for (int to = 0; to < c->ranks; to++)
      Put(c, to, in, part);
    TakeSum(c, type, out, n);
  });
}

unsigned ncclReduce(const void *src, void *dst, size_t n, unsigned type, unsigned op, int root,
                    ncclComm *c, CUstream_st *stream) {
  const size_t part = n * Size(type);
  return Collective(__func__, c, stream, src, 1, dst, 1, part, op == kSum && IsRank(c, root),
                    [=](auto in, auto out) {
                      Put(c, root, in, part);
                      if (c->rank == root)
                        TakeSum(c, type, out, n);
                    });
}

unsigned ncclReduceScatter(const void *src, void *dst, size_t n, unsigned type, unsigned op,
                           ncclComm *c, CUstream_st *stream) {
  const size_t part = n * Size(type);
  return Collective(__func__, c, stream, src, c->ranks, dst, 1, part, op == kSum,
                    [=](auto in, auto out) {
                      for (int to = 0; to < c->ranks; to++)
                        Put(c, to, in + to * part, part);
                      TakeSum(c, type, out, n);
                    });
}

unsigned ncclBroadcast(const void *src, void *dst, size_t n, unsigned type, int root, ncclComm *c,
                       CUstream_st *stream) {
  const size_t part = n * Size(type);
  return Collective(__func__, c, stream, src, 1, dst, 1, part, IsRank(c, root),
                    [=](auto in, auto out) {
                      if (c->rank == root) {
                        for (int to = 0; to < c->ranks; to++)
                          Put(c, to, in, part);
                      }
                      Take(c, root, out, part);
                    });
}

unsigned ncclAllGather(const void *src, void *dst, size_t n, unsigned type, ncclComm *c,
                       CUstream_st *stream) {
  const size_t part = n * Size(type);
  return Collective(__func__, c, stream, src, 1, dst, c->ranks, part, true, [=](auto in, auto out) {
    for (int to = 0; to < c->ranks; to++)
      Put(c, to, in, part);
    for (int from = 0; from < c->ranks; from++)
      Take(c, from, out + from * part, part);
  });
}

unsigned ncclGroupStart() {
  depth++;
  return kSuccess;
}

unsigned ncclSend(const void *src, size_t n, unsigned type, int to, ncclComm *c,
                  CUstream_st *stream) {
  return Group({true, (void *)src, n * Size(type), to, c, stream});
}

unsigned ncclRecv(void *dst, size_t n, unsigned type, int from, ncclComm *c, CUstream_st *stream) {
  return Group({false, dst, n * Size(type), from, c, stream});
}

unsigned ncclGroupEnd() {
  if (depth == 0)
    return kBadUsage;
  depth--;
  if (depth > 0 || grouped.empty())
    return kSuccess;
  const std::vector<Transfer> all = std::exchange(grouped, {});
  return Queue("ncclSend", all[0].comm, all[0].stream, all[0].bytes * all.size() / 2, true, [=] {
    for (const Transfer &t : all) {
      if (t.sends)
        Put(t.comm, t.peer, t.data, t.bytes);
    }
    for (const Transfer &t : all) {
      if (!t.sends)
        Take(t.comm, t.peer, t.data, t.bytes);
    }
    for (const Transfer &t : all) {
      if (t.sends)
        AwaitTaken(t.comm, t.peer);
    }
  });
}

}  // extern "C"
