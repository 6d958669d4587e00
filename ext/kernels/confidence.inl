// The paper's confidence of a point: exp(-|predicted - truth|^2 / (2 sigma^2)).

// Points are `count` pairs (x, y). There is one sigma for each, or one for all.
template <class T>
void gaussian_confidence(const T* predicted, const T* truth, const T* sigma, bool one_sigma,
                         size_t count, T* out) {
  constexpr size_t kBlock = 64;
  alignas(64) T exponents[kBlock] = {};
  const T inverse = 1 / *sigma;
  const auto run_block = [&](size_t first, size_t length, T* to) {
    // Differences are scaled before they are squared, so that no unit of length overflows.
    const auto exponent = [p = predicted + 2 * first, t = truth + 2 * first](size_t i, T scale) {
      const T x = (p[2 * i] - t[2 * i]) * scale, y = (p[2 * i + 1] - t[2 * i + 1]) * scale;
      return T{-0.5} * (x * x + y * y);
    };
    if (one_sigma) {
      for (size_t i = 0; i < length; ++i) exponents[i] = exponent(i, inverse);
    } else {
      for (size_t i = 0; i < length; ++i) exponents[i] = exponent(i, 1 / sigma[first + i]);
    }
    for (size_t i = 0; i < length; i += kLanesOf<T>) {
      // Memory is the limit, so later points are fetched while these are worked on.
      const size_t ahead = 2 * std::min(first + i + 4 * kBlock, count - 1);
      prefetch(predicted + ahead), prefetch(truth + ahead);
      store(to + i, vexp(load<Vec<T>>(exponents + i)));
    }
  };
  size_t first = 0;
  for (; first + kBlock <= count; first += kBlock) run_block(first, kBlock, out + first);
  run_block(first, count - first, exponents);
  std::copy_n(exponents, count - first, out + first);
}
