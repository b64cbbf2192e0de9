// Makes a handler out of a lambda that says what one lane computes.

#pragma once

#include "ptxopt/Emulator/Engine/Code.h"

#include <type_traits>
#include <utility>

namespace ptxopt::emulator {

LaneMask activeLanes(const Warp &warp);

/// What a row holds for a value of type `T`.
template <class T> using Cell = std::conditional_t<(sizeof(T) < 4), uint32_t, T>;

template <class F, class Call = decltype(&F::operator())> struct Lanewise;

template <class F, class Result, class... Parameters>
struct Lanewise<F, Result (F::*)(Parameters...) const> {
  static constexpr bool isWide = sizeof(Result) == 8;
  /// A bit for each parameter.
  static constexpr unsigned wideParameters = [] {
    unsigned bits = 0, index = 0;
    ((bits |= (sizeof(Parameters) == 8) << index++), ...);
    return bits;
  }();

  /// Computes inactive lanes too, which lets the compiler use vector instructions.
  static const Op *forAll(const Op &op, char *rows, Warp &) {
    [&]<size_t... I>(std::index_sequence<I...>) {
      loop(rowAt<Cell<Result>>(rows, op.out), rowAt<Cell<Parameters>>(rows, op.in[I])...);
    }(std::index_sequence_for<Parameters...>());
    return op.next();
  }

  static const Op *forActive(const Op &op, char *rows, Warp &warp) {
    [&]<size_t... I>(std::index_sequence<I...>) {
      for (unsigned lane : LanesOf{activeLanes(warp)})
        rowAt<Cell<Result>>(rows, op.out)[lane] =
            one(rowAt<Cell<Parameters>>(rows, op.in[I])[lane]...);
    }(std::index_sequence_for<Parameters...>());
    return op.next();
  }

private:
  static Cell<Result> one(Cell<Parameters>... values) {
    Result result = F()(static_cast<Parameters>(values)...);
    if constexpr (std::is_same_v<Result, bool>)
      return -uint32_t(result);
    else
      return result;
  }

  static void loop(Cell<Result> *__restrict out, const Cell<Parameters> *__restrict... in) {
#pragma GCC unroll 8
    for (unsigned lane = 0; lane < warpSize; ++lane)
      out[lane] = one(in[lane]...);
  }
};

} // namespace ptxopt::emulator
