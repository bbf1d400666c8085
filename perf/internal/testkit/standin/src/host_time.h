// What the calls of the driver and of NVML cost their caller. Both libraries include this.
#pragma once

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifdef __cplusplus
extern "C" {
#endif
// These are in host_clock.c, and are null unless a test has preloaded that.
__attribute__((weak)) void standinAdvanceClock(double ms);
__attribute__((weak)) bool standinSwapPolled(bool polled);
#ifdef __cplusplus
}
#endif

// The value of a setting in KERNELGATE_STANDIN, up to the end of all settings, or else `otherwise`.
// The key ends in "=".
static inline const char *host_setting(const char *key, const char *otherwise) {
  const char *all = getenv("KERNELGATE_STANDIN");
  const char *value = otherwise;
  for (const char *at = all ? strstr(all, key) : NULL; at; at = strstr(at + 1, key)) {
    if (at == all || at[-1] == ' ')
      value = at + strlen(key);
  }
  return value;
}

// Whether delay= lists a call. It lists "name:detail" if it lists the name.
static inline bool is_delayed(const char *call) {
  const char *list = host_setting("delay=", "");
  for (;;) {
    const size_t n = strcspn(list, ", ");
    if (n > 0 && strncmp(list, call, n) == 0 && (call[n] == '\0' || call[n] == ':'))
      return true;
    if (list[n] != ',')
      return false;
    list += n + 1;
  }
}

// Holds the caller up, if the settings say so.
static inline void delay_call(const char *call) {
  static __thread long delayed;
  if (!is_delayed(call))
    return;
  delayed++;
  if (delayed % atol(host_setting("every=", "1")) != 0)
    return;
  const double ms = atof(host_setting("wait=", "20"));
  if (standinAdvanceClock) {
    standinAdvanceClock(ms);
    return;
  }
  struct timespec left = {(time_t)(ms / 1000), (long)(ms * 1e6) % 1000000000};
  while (nanosleep(&left, &left) != 0) {
  }
}

// Starts a call that the cases on the host's clock time.
static inline void host_call(const char *call) {
  if (standinAdvanceClock)
    standinAdvanceClock(atof(host_setting("call=", "50")));
  delay_call(call);
}

// Starts a reading of NVML, which may hold up the next launch.
static inline void host_reading(const char *call) {
  host_call(call);
  if (standinSwapPolled)
    standinSwapPolled(true);
}
