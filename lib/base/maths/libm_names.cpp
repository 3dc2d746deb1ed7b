// libm's own names. The dynamic linker looks in the program first, so every library that the
// program loads calls these, whichever version of the name it was linked with.
#include "orrery/maths/libm_names.hpp"

#include <cerrno>
#include <cfenv>
#include <cmath>
#include <limits>
#include <mutex>

#include <dlfcn.h>

#include "orrery/maths/maths.hpp"
#include "orrery/maths/portable_functions.hpp"

#define EACH_NAME(X) ORRERY_UNARY_MATHS(X) ORRERY_BINARY_MATHS(X) X(sincos) X(lgamma)

namespace orrery {
namespace {

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name.
struct HostFunctions {
#define X(name)           \
  decltype(&::name) name; \
  decltype(&::name##f) name##f;
  EACH_NAME(X)
#undef X
  decltype(&::lgamma_r) lgamma_r;
  decltype(&::lgammaf_r) lgammaf_r;
} libm;
// NOLINTEND(bugprone-macro-parentheses)

template <class Function>
void find_in_libm(Function& function, const char* name) {
  function = reinterpret_cast<Function>(dlsym(RTLD_NEXT, name));
}

bool uses_libm() {
  return ThreadMaths::get() == Maths::host;
}

/// Quicker than asking the processor.
bool rounds_to_nearest() {
  static const volatile double tiny = 0x1p-200;
  const double nudge = tiny;
  return 1 + nudge == 1 - nudge;
}

/// In another rounding mode SLEEF's sine is out by hundreds of units in the last place.
template <auto function, class... Arguments>
[[gnu::noinline]] auto in_nearest(Arguments... arguments) {
  const volatile auto opaque = function;  // Or the compiler may move the call out of the mode.
  const int mode = std::fegetround();
  std::fesetround(FE_TONEAREST);
  const auto result = opaque(arguments...);
  std::fesetround(mode);
  return result;
}

template <auto function, class... Arguments>
auto evaluate(Arguments... arguments) {
  return rounds_to_nearest() ? function(arguments...) : in_nearest<function>(arguments...);
}

/// Sets errno as C has it, and gives one NaN for all. `may_be_zero` says that a zero is exact.
template <class Real>
[[gnu::noinline]] Real report(Real result, Real x, Real y, bool may_be_zero) {
  if (std::isnan(result)) {
    errno = std::isnan(x) || std::isnan(y) ? errno : EDOM;
    return std::numeric_limits<Real>::quiet_NaN();
  }
  if (std::isfinite(x) && std::isfinite(y) &&
      (std::isinf(result) || (result == 0 && !may_be_zero))) {
    errno = ERANGE;
  }
  return result;
}

/// A float is worked out as a double, which is as quick and more exact.
template <class Real>
Real finish(double wide, Real x) {
  const auto result = static_cast<Real>(wide);
  // As in sin(0), log(1) and lgamma(2).
  return std::isnormal(result) ? result : report(result, x, x, x == 0 || x == 1 || x == 2);
}

template <auto function, class Real>
Real compute(Real x) {
  return finish(evaluate<function>(double{x}), x);
}

template <auto function, class Real>
Real compute(Real x, Real y) {
  const auto result = static_cast<Real>(evaluate<function>(double{x}, double{y}));
  return std::isnormal(result) ? result : report(result, x, y, x == 0);
}

template <class Real>
void compute_sincos(Real x, Real* sine, Real* cosine) {
  const auto both = evaluate<portable::sincos>(double{x});
  *sine = finish(both.sine, x);
  *cosine = finish(both.cosine, x);
}

template <class Real>
Real compute_lgamma(Real x, int* sign) {
  *sign = portable::sign_of_gamma(x);
  return compute<portable::lgamma>(x);
}

}  // namespace

void find_host_maths() noexcept {
  static std::once_flag once;
  std::call_once(once, [] {
#define X(name)                   \
  find_in_libm(libm.name, #name); \
  find_in_libm(libm.name##f, #name "f");
    EACH_NAME(X)
#undef X
    find_in_libm(libm.lgamma_r, "lgamma_r");
    find_in_libm(libm.lgammaf_r, "lgammaf_r");
  });
}

}  // namespace orrery

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libm's are reserved.
extern "C" {

#define DEFINE(Real, name, function, parameters, ...)                                      \
  Real name parameters noexcept {                                                          \
    return orrery::uses_libm() ? orrery::libm.name(__VA_ARGS__)                            \
                               : orrery::compute<orrery::portable::function>(__VA_ARGS__); \
  }

#define X(name) DEFINE(double, name, name, (double x), x) DEFINE(float, name##f, name, (float x), x)
ORRERY_UNARY_MATHS(X)
#undef X

#define X(name)                                          \
  DEFINE(double, name, name, (double x, double y), x, y) \
  DEFINE(float, name##f, name, (float x, float y), x, y)
ORRERY_BINARY_MATHS(X)
#undef X

void sincos(double x, double* sine, double* cosine) noexcept {
  (orrery::uses_libm() ? orrery::libm.sincos : orrery::compute_sincos<double>)(x, sine, cosine);
}

void sincosf(float x, float* sine, float* cosine) noexcept {
  (orrery::uses_libm() ? orrery::libm.sincosf : orrery::compute_sincos<float>)(x, sine, cosine);
}

double lgamma_r(double x, int* sign) noexcept {
  return orrery::uses_libm() ? orrery::libm.lgamma_r(x, sign) : orrery::compute_lgamma(x, sign);
}

float lgammaf_r(float x, int* sign) noexcept {
  return orrery::uses_libm() ? orrery::libm.lgammaf_r(x, sign) : orrery::compute_lgamma(x, sign);
}

double lgamma(double x) noexcept {
  return orrery::uses_libm() ? orrery::libm.lgamma(x) : orrery::compute_lgamma(x, &signgam);
}

float lgammaf(float x) noexcept {
  return orrery::uses_libm() ? orrery::libm.lgammaf(x) : orrery::compute_lgamma(x, &signgam);
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

#undef DEFINE
#undef EACH_NAME
