#include "orrery/realtime/resource_limit.hpp"

namespace orrery {

rlim_t raise_soft_limit(int resource) {
  rlimit limit{};
  getrlimit(resource, &limit);
  const rlimit raised{.rlim_cur = limit.rlim_max, .rlim_max = limit.rlim_max};
  return setrlimit(resource, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
}

}  // namespace orrery
