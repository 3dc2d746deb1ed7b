#pragma once

// The functions of libm that are replaced, each with its float twin. So are `sincos`, `lgamma` and
// `lgamma_r`, which have a second result.
// clang-format off
#define ORRERY_UNARY_MATHS(X)                                                                     \
  X(sin) X(cos) X(tan) X(asin) X(acos) X(atan) X(sinh) X(cosh) X(tanh) X(asinh) X(acosh) X(atanh) \
  X(exp) X(exp2) X(exp10) X(expm1) X(log) X(log2) X(log10) X(log1p) X(cbrt) X(erf) X(erfc) X(tgamma)
#define ORRERY_BINARY_MATHS(X) X(atan2) X(hypot) X(pow)
// clang-format on

/// SLEEF's functions that use no fused multiply-add, and so give the same bits on every processor,
/// made right for all arguments. They expect rounding to nearest, and set no errno.
namespace orrery::portable {

#define ORRERY_DECLARE(name) double name(double x) noexcept;
ORRERY_UNARY_MATHS(ORRERY_DECLARE)
ORRERY_DECLARE(lgamma)
#undef ORRERY_DECLARE

#define ORRERY_DECLARE(name) double name(double x, double y) noexcept;
ORRERY_BINARY_MATHS(ORRERY_DECLARE)
#undef ORRERY_DECLARE

struct SineAndCosine {
  double sine;
  double cosine;
};

/// The same bits as sin() and cos(), since a compiler may turn those two calls into this one.
SineAndCosine sincos(double x) noexcept;

/// 1 or -1.
int sign_of_gamma(double x) noexcept;

}  // namespace orrery::portable
