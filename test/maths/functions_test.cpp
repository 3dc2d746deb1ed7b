// The expected values are those of the C library's own functions: of long double for accuracy,
// which are never replaced, and those that libm.so.6 itself exports for the rest.
#include <array>
#include <bit>
#include <cerrno>
#include <cfenv>
#include <cmath>
#include <limits>
#include <numbers>
#include <string>
#include <thread>
#include <vector>

#include <dlfcn.h>
#include <gtest/gtest.h>

#include "orrery/core/random.hpp"
#include "orrery/maths/maths.hpp"
#include "orrery/maths/portable_functions.hpp"

namespace orrery {
namespace {

/// As a model's library would find it.
template <class Function>
Function* exported(const std::string& name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name.c_str()));
}

template <class Function>
Function* in_libm(const std::string& name) {
  static void* const libm = dlopen("libm.so.6", RTLD_NOW);
  return reinterpret_cast<Function*>(dlsym(libm, name.c_str()));
}

#define X(name) #name,
const std::vector<std::string> unary_names{ORRERY_UNARY_MATHS(X) "lgamma"};
const std::vector<std::string> binary_names{ORRERY_BINARY_MATHS(X)};
#undef X

template <class Real>
std::string for_type(const std::string& name) {
  return std::is_same_v<Real, float> ? name + 'f' : name;
}

template <class Real>
std::vector<Real> with_negatives(std::vector<Real> values) {
  for (auto index = values.size(); index-- > 0;) {
    values.push_back(-values[index]);
  }
  return values;
}

/// Poles, the ends of domains, and what is far beyond them.
template <class Real>
std::vector<Real> special_arguments() {
  using Limits = std::numeric_limits<Real>;
  return with_negatives<Real>(
      {0, 0.5, 1, 2, 2.25, 3, 2000, 2000.5, 0x1p63, Limits::infinity(), Limits::quiet_NaN()});
}

/// Also where results overflow or vanish, and numbers of every size.
template <class Real>
std::vector<Real> hard_arguments(int random_ones) {
  using Limits = std::numeric_limits<Real>;
  std::vector<Real> values{Limits::max(), Limits::min(), Limits::denorm_min()};
  for (const double edge :
       {1.0, std::numbers::pi, 26.6, 35.04, 88.72, 89.4, 103.9, 171.6243769563027, 175.0, 177.5,
        308.2547155599167, 709.7827, 709.782712893, 710.47586, 745.1, 1023.99999999, 1074.0}) {
    values.insert(values.end(), {static_cast<Real>(edge), std::nextafter(Real(edge), Real(0))});
  }
  RandomStream random;
  for (int round = 0; round < random_ones; ++round) {
    const auto exponents = static_cast<std::uint64_t>(Limits::max_exponent - Limits::min_exponent);
    const auto exponent = static_cast<int>(random.next() % exponents) + Limits::min_exponent;
    for (const int size : {1, 4, 10, exponent}) {
      values.push_back(static_cast<Real>(std::ldexp(random.uniform(), size)));
    }
  }
  values = with_negatives(values);
  const auto special = special_arguments<Real>();
  values.insert(values.end(), special.begin(), special.end());
  return values;
}

template <class Real>
bool have_same_bits(Real a, Real b) {
  using Bytes = std::array<char, sizeof(Real)>;
  return std::bit_cast<Bytes>(a) == std::bit_cast<Bytes>(b);
}

/// In units in the last place of `exact`, or of `least` if that is larger.
template <class Real>
long double error_of(Real result, long double exact, long double least = 0) {
  using Limits = std::numeric_limits<Real>;
  const auto rounded = static_cast<Real>(exact);
  if (!std::isfinite(result) || !std::isfinite(rounded) || (result == 0 && rounded == 0)) {
    const bool agree =
        (std::isnan(result) && std::isnan(rounded)) || have_same_bits(result, rounded);
    return agree ? 0 : Limits::infinity();
  }
  const auto size = std::max<long double>({std::abs(exact), least, Limits::min()});
  return std::abs(result - exact) / std::ldexp(1.0L, std::ilogb(size) + 1 - Limits::digits);
}

/// Near the ends of the range a result may be a product of several.
long double allowed_error(const std::string& name, long double exact) {
  const bool is_extreme = std::abs(exact) > 1e290 || std::abs(exact) < 1e-290;
  const bool is_special = name == "erfc" || name.ends_with("gamma");
  return is_extreme ? 5 : is_special ? 2 : 1.01;
}

template <class Real>
class Functions : public testing::Test {
 protected:
  void TearDown() override { ThreadMaths::set(Maths::portable); }

  /// Calls `check` with a function's name and its one or two arguments.
  static void for_each_call(const std::vector<Real>& many, const std::vector<Real>& few,
                            const auto& check) {
    for (const auto& name : unary_names) {
      for (auto x = many.begin(); x != many.end() && !HasFailure(); ++x) {
        check(name, *x);
      }
    }
    for (const auto& name : binary_names) {
      for (const auto x : few) {
        for (auto y = few.begin(); y != few.end() && !HasFailure(); ++y) {
          check(name, x, *y);
        }
      }
    }
  }

  static Real ours(const std::string& name, auto... arguments) {
    return exported<Real(decltype(arguments)...)>(for_type<Real>(name))(arguments...);
  }

  static Real libms(const std::string& name, auto... arguments) {
    return in_libm<Real(decltype(arguments)...)>(for_type<Real>(name))(arguments...);
  }

  static std::string call(const std::string& name, auto... arguments) {
    return for_type<Real>(name) + testing::PrintToString(std::tuple(arguments...));
  }
};

using Reals = testing::Types<double, float>;
TYPED_TEST_SUITE(Functions, Reals);

TYPED_TEST(Functions, TheProgramExportsItsOwn) {
  auto names = unary_names;
  names.insert(names.end(), binary_names.begin(), binary_names.end());
  names.emplace_back("sincos");
  for (auto& name : names) {
    name = for_type<TypeParam>(name);
  }
  names.push_back(for_type<TypeParam>("lgamma") + "_r");
  for (const auto& name : names) {
    EXPECT_NE(exported<void>(name), in_libm<void>(name)) << name;
  }
}

TYPED_TEST(Functions, PortableOnesAreAccurateForEveryArgument) {
  const auto check = [](const std::string& name, auto... arguments) {
    const bool is_finite = (std::isfinite(arguments) && ...);
    // glibc's powl(-inf, -0x1p63) is wrong on x86-64.
    const long double exact =
        is_finite ? in_libm<long double(decltype(arguments + 0.0L)...)>(name + 'l')(arguments...)
                  : TestFixture::libms(name, arguments...);
    // Around its zeros below -2, lgamma is accurate only beside 1.
    const long double least = name == "lgamma" && ((arguments < -2) && ...) ? 1 : 0;
    EXPECT_LE(error_of(TestFixture::ours(name, arguments...), exact, least),
              allowed_error(name, exact))
        << TestFixture::call(name, arguments...);
  };
  TestFixture::for_each_call(hard_arguments<TypeParam>(500), hard_arguments<TypeParam>(8), check);
}

TYPED_TEST(Functions, PortableOnesSetErrnoAndSigngamAsLibmDoes) {
  const auto check = [](const std::string& name, auto... arguments) {
    const auto effects_of = [&](auto function) {
      errno = signgam = 0;
      function(name, arguments...);
      return std::pair(errno, signgam);
    };
    EXPECT_EQ(effects_of([](const auto&... all) { TestFixture::ours(all...); }),
              effects_of([](const auto&... all) { TestFixture::libms(all...); }))
        << TestFixture::call(name, arguments...);
  };
  TestFixture::for_each_call(special_arguments<TypeParam>(), special_arguments<TypeParam>(), check);
}

TYPED_TEST(Functions, HostOnesAreLibms) {
  ThreadMaths::set(Maths::host);
  const auto check = [](const std::string& name, auto... arguments) {
    EXPECT_TRUE(have_same_bits(TestFixture::ours(name, arguments...),
                               TestFixture::libms(name, arguments...)))
        << TestFixture::call(name, arguments...);
  };
  TestFixture::for_each_call(hard_arguments<TypeParam>(100), hard_arguments<TypeParam>(1), check);
}

// The last step to a float is rounded in the caller's mode.
using DoubleFunctions = Functions<double>;

TEST_F(DoubleFunctions, TheRoundingModeChangesNoPortableResult) {
  const auto check = [](const std::string& name, auto... arguments) {
    const auto nearest = ours(name, arguments...);
    for (const int mode : {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}) {
      std::fesetround(mode);
      const auto directed = ours(name, arguments...);
      EXPECT_EQ(std::fegetround(), mode);
      std::fesetround(FE_TONEAREST);
      EXPECT_TRUE(have_same_bits(directed, nearest)) << call(name, arguments...);
    }
  };
  for_each_call(hard_arguments<double>(10), special_arguments<double>(), check);
}

TYPED_TEST(Functions, SincosGivesTheBitsOfSinAndCos) {
  using Real = TypeParam;
  for (const auto x : hard_arguments<Real>(500)) {
    Real sine = 0;
    Real cosine = 0;
    exported<void(Real, Real*, Real*)>(for_type<Real>("sincos"))(x, &sine, &cosine);
    ASSERT_TRUE(have_same_bits(sine, TestFixture::ours("sin", x))) << x;
    ASSERT_TRUE(have_same_bits(cosine, TestFixture::ours("cos", x))) << x;
  }
}

TEST(PortableMaths, WholePowersAndTheirInversesAreExact) {
  double power = 1;
  for (int exponent = 0; exponent <= 22; ++exponent, power *= 10) {
    EXPECT_EQ(std::pow(10.0, exponent), power);
    EXPECT_EQ(std::log10(power), exponent);
    EXPECT_EQ(std::log2(std::ldexp(1.0, exponent)), exponent);
    EXPECT_EQ(std::cbrt(exponent * exponent * exponent), exponent);
  }
}

TEST(PortableMaths, TheFingerprintIsTheOneThatAarch64Gives) {
  EXPECT_NE(fingerprint_of(Maths::portable), fingerprint_of(Maths::host));
  // A change to this changes the digest of every recorded run.
  if (std::string_view(SLEEF_RELEASE) == "3.5.1") {
    EXPECT_EQ(fingerprint_of(Maths::portable), 0x9F75534AE9C6F522U);
  }
}

TEST(ThreadMaths, ANewThreadBeginsWithItsMakersAndThenHasItsOwn) {
  std::vector<Maths> seen;
  std::thread([&] {
    seen.push_back(ThreadMaths::get());
    ThreadMaths::set(Maths::host);
    std::thread([&] { seen.push_back(ThreadMaths::get()); }).join();
  }).join();
  seen.push_back(ThreadMaths::get());
  EXPECT_EQ(seen, (std::vector{Maths::portable, Maths::host, Maths::portable}));
}

}  // namespace
}  // namespace orrery
