#include "orrery/maths/portable_functions.hpp"

#include <cmath>
#include <numbers>

#include <sleef.h>

// All of SLEEF's "cinz" forms of a function give the same bits. One lane of the SSE2 form takes a
// third less time than the plain one, except for asin and acos.
#define PLAIN(name, ulps, ...) Sleef_cinz_##name##d1_##ulps##purec(__VA_ARGS__)
#if defined(__x86_64__)
#define UNARY(name, ulps, x) Sleef_cinz_##name##d2_##ulps##sse2(_mm_set1_pd(x))[0]
#define BINARY(name, ulps, x, y) \
  Sleef_cinz_##name##d2_##ulps##sse2(_mm_set1_pd(x), _mm_set1_pd(y))[0]
#else
#define UNARY PLAIN
#define BINARY PLAIN
#endif

namespace orrery::portable {
namespace {

/// Beyond this SLEEF's sinh and cosh overflow early, and exp(-x) is too small to count.
constexpr double hyperbolic_limit = 709;

/// Beyond this SLEEF's asinh, acosh and log1p overflow early, and 1 is too small to count.
constexpr double logarithm_limit = 1e150;

double half_exp(double x) {
  const double root = exp(x / 2);
  return root / 2 * root;
}

double log_of_twice(double x) {
  return log(x) + std::numbers::ln2;
}

}  // namespace

SineAndCosine sincos(double x) noexcept {
#if defined(__x86_64__)
  const auto both = Sleef_cinz_sincosd2_u10sse2(_mm_set1_pd(x));
  return {both.x[0], both.y[0]};
#else
  const auto both = PLAIN(sincos, u10, x);
  return {both.x, both.y};
#endif
}

// clang-format off
double sin(double x) noexcept { return sincos(x).sine; }
double cos(double x) noexcept { return sincos(x).cosine; }
double tan(double x) noexcept { return UNARY(tan, u10, x); }
double asin(double x) noexcept { return PLAIN(asin, u10, x); }
double acos(double x) noexcept { return PLAIN(acos, u10, x); }
double atan(double x) noexcept { return UNARY(atan, u10, x); }
double tanh(double x) noexcept { return UNARY(tanh, u10, x); }
double atanh(double x) noexcept { return UNARY(atanh, u10, x); }
double exp2(double x) noexcept { return UNARY(exp2, u10, x); }
double exp10(double x) noexcept { return UNARY(exp10, u10, x); }
double expm1(double x) noexcept { return UNARY(expm1, u10, x); }
double log(double x) noexcept { return UNARY(log, u10, x); }
double log2(double x) noexcept { return UNARY(log2, u10, x); }
double log10(double x) noexcept { return UNARY(log10, u10, x); }
double cbrt(double x) noexcept { return UNARY(cbrt, u10, x); }
double erf(double x) noexcept { return UNARY(erf, u10, x); }
double erfc(double x) noexcept { return UNARY(erfc, u15, x); }
double lgamma(double x) noexcept { return UNARY(lgamma, u10, x); }
double atan2(double x, double y) noexcept { return BINARY(atan2, u10, x, y); }
double hypot(double x, double y) noexcept { return BINARY(hypot, u05, x, y); }
// clang-format on

double sinh(double x) noexcept {
  return std::abs(x) > hyperbolic_limit ? std::copysign(half_exp(std::abs(x)), x)
                                        : UNARY(sinh, u10, x);
}

double cosh(double x) noexcept {
  return std::abs(x) > hyperbolic_limit ? half_exp(std::abs(x)) : UNARY(cosh, u10, x);
}

double asinh(double x) noexcept {
  return std::abs(x) > logarithm_limit ? std::copysign(log_of_twice(std::abs(x)), x)
                                       : UNARY(asinh, u10, x);
}

double acosh(double x) noexcept {
  return x > logarithm_limit ? log_of_twice(x) : UNARY(acosh, u10, x);
}

double log1p(double x) noexcept {
  return x > logarithm_limit ? log(x) : UNARY(log1p, u10, x);
}

// SLEEF's exp, tgamma and pow overflow just before the largest double.

double exp(double x) noexcept {
  return x > hyperbolic_limit ? expm1(x) : UNARY(exp, u10, x);
}

double tgamma(double x) noexcept {
  if (x > 171) {
    return (x - 1) * UNARY(tgamma, u10, x - 1);
  }
  // Here it underflows on the way, and loses digits. Further down, the result is zero.
  double divisor = 1;
  for (; x < -168 && x > -190; x += 1) {
    divisor *= x;
  }
  const double result = UNARY(tgamma, u10, x) / divisor;
  return x <= -190 && result == 0 ? std::copysign(0.0, sign_of_gamma(x)) : result;
}

double pow(double x, double y) noexcept {
  // A compiler may write these powers out, and how a model was optimised should not count.
  if (y == 1 || y == 2 || y == -1) {
    return y == 1 ? x : y == 2 ? x * x : 1 / x;
  }
  const double result = BINARY(pow, u10, x, y);
  if (std::isinf(result)) [[unlikely]] {
    const double root = BINARY(pow, u10, std::abs(x), y / 2);
    return y / 2 == 0 ? result : std::copysign(root * root, result);
  }
  return result;
}

int sign_of_gamma(double x) noexcept {
  if (x == 0) {
    return std::signbit(x) ? -1 : 1;
  }
  const double below = std::floor(x);
  return x < 0 && below != x && std::floor(below / 2) != below / 2 ? -1 : 1;
}

}  // namespace orrery::portable

#undef PLAIN
#undef UNARY
#undef BINARY
