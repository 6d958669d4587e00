// Vector types and the few operations that C++ operators lack.
//
// This header is included once per instruction set, inside that set's namespace, with
// LANDSURE_VECTOR_BYTES at 32 (AVX2), 16 (SSE2, NEON) or 0 (plain scalars, for any compiler).
// Operators, comparisons and `condition ? a : b` work on all three forms. Every helper has a
// portable definition; intrinsics appear only here, and only where compilers do badly without.

#if LANDSURE_VECTOR_BYTES
template <class T, int N>
struct VectorOf {
  typedef T type __attribute__((vector_size(N * sizeof(T))));
};
template <class T>
constexpr int kLanesOf = LANDSURE_VECTOR_BYTES / sizeof(T);
#else
template <class T, int N>
struct VectorOf {
  using type = T;
};
template <class T>
constexpr int kLanesOf = 1;
#endif

template <class T, int N = kLanesOf<T>>
using Vec = typename VectorOf<T, N>::type;

using F32 = Vec<float>;
using F64 = Vec<double>;
using I32 = Vec<int32_t>;
using U32 = Vec<uint32_t>;
using I16 = Vec<int16_t>;
using U16 = Vec<uint16_t>;
using U8 = Vec<uint8_t>;
constexpr int kLanes = kLanesOf<float>;

// ---- Moving data. No address needs to be aligned.

template <class V>
inline V load(const void* from) {
  V value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class V>
inline void store(void* to, V value) {
  std::memcpy(to, &value, sizeof value);
}

inline void prefetch([[maybe_unused]] const void* address) {
#ifdef __GNUC__
  __builtin_prefetch(address);
#endif
}

template <class To, class From>
inline To bit_cast(From value) {
  static_assert(sizeof(To) == sizeof(From));
  return load<To>(&value);
}

template <class T>
inline Vec<T> splat(T value) {
  return static_cast<Vec<T>>(value - Vec<T>{});
}

// Lane by lane, as static_cast does.
template <class To, class From>
inline To convert(From value) {
#if LANDSURE_VECTOR_BYTES
  return __builtin_convertvector(value, To);
#else
  return static_cast<To>(value);
#endif
}

// One vector of `Wide` from as many narrower integers.
template <class Wide, class Narrow>
inline Vec<Wide> load_widened(const Narrow* from) {
#if LANDSURE_VECTOR_BYTES == 32
  constexpr bool kSigned = std::is_signed_v<Narrow>;
  if constexpr (sizeof(Narrow) == 1 && sizeof(Wide) == 4) {
    const __m128i v = _mm_cvtsi64_si128(load<int64_t>(from));
    return Vec<Wide>(kSigned ? _mm256_cvtepi8_epi32(v) : _mm256_cvtepu8_epi32(v));
  } else if constexpr (sizeof(Narrow) == 1) {
    const auto v = load<__m128i>(from);
    return Vec<Wide>(kSigned ? _mm256_cvtepi8_epi16(v) : _mm256_cvtepu8_epi16(v));
  } else {
    const auto v = load<__m128i>(from);
    return Vec<Wide>(kSigned ? _mm256_cvtepi16_epi32(v) : _mm256_cvtepu16_epi32(v));
  }
#else
  return convert<Vec<Wide>>(load<Vec<Narrow, kLanesOf<Wide>>>(from));
#endif
}

// One vector of floats from as many floats or doubles.
template <class T>
inline F32 load_floats(const void* from) {
  Vec<T, kLanes> values;  // may be wider than a register, so no function takes or returns it
  std::memcpy(&values, from, sizeof values);
#if LANDSURE_VECTOR_BYTES
  return __builtin_convertvector(values, F32);
#else
  return static_cast<float>(values);
#endif
}

// Stores lanes that hold 0..255 as bytes.
inline void store_bytes(uint8_t* to, U16 value) {
#if LANDSURE_VECTOR_BYTES == 32
  const auto v = __m256i(value);
  store(to, _mm_packus_epi16(_mm256_castsi256_si128(v), _mm256_extracti128_si256(v, 1)));
#else
  store(to, convert<Vec<uint8_t, kLanesOf<uint16_t>>>(value));
#endif
}

// The same for four vectors, one after the other.
inline void store_bytes(uint8_t* to, const I32 (&v)[4]) {
#if LANDSURE_VECTOR_BYTES == 32
  const __m256i bytes = _mm256_packus_epi16(_mm256_packs_epi32(__m256i(v[0]), __m256i(v[1])),
                                            _mm256_packs_epi32(__m256i(v[2]), __m256i(v[3])));
  store(to, _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
#else
  for (int i = 0; i < 4; ++i) store(to + i * kLanes, convert<Vec<uint8_t, kLanes>>(v[i]));
#endif
}

// Stores lane i of each of kLanes vectors as one vector, at `to + i * stride`.
inline void store_transposed(float* to, int stride, const F32* v) {
#if LANDSURE_VECTOR_BYTES == 32
  __m256 pairs[8], fours[8];
  for (int i = 0; i < 8; i += 2) {
    pairs[i] = _mm256_unpacklo_ps(v[i], v[i + 1]);
    pairs[i + 1] = _mm256_unpackhi_ps(v[i], v[i + 1]);
  }
  for (int i = 0; i < 4; ++i) {
    const int first = i / 2 * 4 + i % 2;
    fours[2 * i] = _mm256_shuffle_ps(pairs[first], pairs[first + 2], 0x44);
    fours[2 * i + 1] = _mm256_shuffle_ps(pairs[first], pairs[first + 2], 0xee);
  }
  for (int i = 0; i < 4; ++i) {
    store(to + i * stride, _mm256_permute2f128_ps(fours[i], fours[i + 4], 0x20));
    store(to + (i + 4) * stride, _mm256_permute2f128_ps(fours[i], fours[i + 4], 0x31));
  }
#else
  for (int j = 0; j < kLanes; ++j) {
    const auto lanes = bit_cast<std::array<float, kLanes>>(v[j]);
    for (int i = 0; i < kLanes; ++i) to[i * stride + j] = lanes[i];
  }
#endif
}

// 0, 1, 2, ...
inline I32 lane_index() {
  static constexpr int32_t kIndex[8] = {0, 1, 2, 3, 4, 5, 6, 7};
  return load<I32>(kIndex);
}

// ---- Arithmetic.

template <class V>
inline V vmin(V a, V b) {
  return a < b ? a : b;
}

template <class V>
inline V vmax(V a, V b) {
  return a > b ? a : b;
}

inline F32 vabs(F32 v) { return bit_cast<F32>(bit_cast<I32>(v) & 0x7fffffff); }

inline F32 vsqrt(F32 v) {
#if LANDSURE_VECTOR_BYTES == 32
  return _mm256_sqrt_ps(v);
#else
  auto lanes = bit_cast<std::array<float, kLanes>>(v);
  for (float& lane : lanes) lane = std::sqrt(lane);
  return bit_cast<F32>(lanes);
#endif
}

// Adds 1 in the lanes where a comparison holds.
template <class Condition>
inline I32 count_if(I32 count, Condition holds) {
  return LANDSURE_VECTOR_BYTES ? count - holds : count + holds;  // a vector's true is -1
}

// A product, rounded before it is used: the compiler cannot fuse it with an addition.
template <class V>
inline V unfused(V product) {
#if defined(LANDSURE_X86)
  asm("" : "+x"(product));
#elif defined(__GNUC__) && defined(__aarch64__)
  asm("" : "+w"(product));
#elif defined(__GNUC__)
  asm("" : "+m"(product));
#endif
  return product;
}

// The sum of all lanes, whose type is T.
template <class T, int N = kLanesOf<T>>
inline T sum_lanes(Vec<T, N> v) {
  if constexpr (N == 1) {
    return bit_cast<T>(v);
  } else {
    const char* halves = reinterpret_cast<const char*>(&v);
    using Half = Vec<T, N / 2>;
    return sum_lanes<T, N / 2>(load<Half>(halves) + load<Half>(halves + sizeof(Half)));
  }
}

// Two 16-bit values in one 32-bit lane.
constexpr int32_t pack_pair(int low, int high) {
  return static_cast<int32_t>((static_cast<uint32_t>(high) << 16) | (low & 0xffff));
}

// In each lane, the dot product of two pairs of int16.
inline I32 dot_pairs(I32 a, I32 b) {
#if LANDSURE_VECTOR_BYTES == 32
  return I32(_mm256_madd_epi16(__m256i(a), __m256i(b)));
#elif LANDSURE_VECTOR_BYTES == 16 && defined(LANDSURE_X86)
  return I32(_mm_madd_epi16(__m128i(a), __m128i(b)));
#else
  const I32 a_low = bit_cast<I32>(bit_cast<U32>(a) << 16) >> 16;
  const I32 b_low = bit_cast<I32>(bit_cast<U32>(b) << 16) >> 16;
  return a_low * b_low + (a >> 16) * (b >> 16);
#endif
}

// The upper byte of each 16 bits, as an int16.
inline I32 high_bytes(I32 v) {
#if LANDSURE_VECTOR_BYTES
  return I32(I16(v) >> 8);
#else
  return pack_pair(static_cast<int8_t>(v >> 8), v >> 24);
#endif
}

// In each 16 bits, the dot product of two unsigned and two signed bytes. It must fit an int16.
template <class V>
inline V dot_bytes(V unsigned_bytes, V signed_bytes) {
#if LANDSURE_VECTOR_BYTES == 32
  return V(_mm256_maddubs_epi16(__m256i(unsigned_bytes), __m256i(signed_bytes)));
#elif LANDSURE_VECTOR_BYTES
  const I16 a_low = I16(U16(unsigned_bytes) & 0xff), a_high = I16(U16(unsigned_bytes) >> 8);
  return V(a_low * (I16(U16(signed_bytes) << 8) >> 8) + a_high * (I16(signed_bytes) >> 8));
#else
  const auto a = bit_cast<std::array<uint8_t, sizeof(V)>>(unsigned_bytes);
  const auto b = bit_cast<std::array<int8_t, sizeof(V)>>(signed_bytes);
  std::array<int16_t, sizeof(V) / 2> dots;
  for (size_t i = 0; i < sizeof(V); i += 2) dots[i / 2] = a[i] * b[i] + a[i + 1] * b[i + 1];
  return bit_cast<V>(dots);
#endif
}

// Lane i is the four bytes at address(i). Broadcasts and blends beat the gather instruction.
template <class Address>
inline I32 gather_lanes(Address address) {
#if LANDSURE_VECTOR_BYTES == 32
  const auto pair = [&](int i) {
    return _mm256_blend_epi32(_mm256_set1_epi32(load<int32_t>(address(i))),
                              _mm256_set1_epi32(load<int32_t>(address(i + 1))), 0xaa);
  };
  return I32(_mm256_blend_epi32(_mm256_blend_epi32(pair(0), pair(2), 0xcc),
                                _mm256_blend_epi32(pair(4), pair(6), 0xcc), 0xf0));
#else
  int32_t lanes[kLanes];
  for (int i = 0; i < kLanes; ++i) lanes[i] = load<int32_t>(address(i));
  return load<I32>(lanes);
#endif
}

// Each lane's bytes rearranged: byte i of the result is the one that byte i of `Order` names.
template <uint32_t Order>
inline I32 pick_bytes(I32 v) {
#if LANDSURE_VECTOR_BYTES == 32
  return I32(
      _mm256_shuffle_epi8(__m256i(v), __m256i(Order + (U32(lane_index()) & 3) * 0x04040404)));
#else
  const auto byte = [u = bit_cast<U32>(v)](int i) {
    return (u >> 8 * (Order >> 8 * i & 3) & 0xff) << 8 * i;
  };
  return bit_cast<I32>(byte(0) | byte(1) | byte(2) | byte(3));
#endif
}

// Each unsigned 16 bits times `factor` / 65536, rounded down.
inline I32 scale_pairs(I32 v, uint16_t factor) {
#if LANDSURE_VECTOR_BYTES == 32
  return I32(_mm256_mulhi_epu16(__m256i(v), _mm256_set1_epi16(factor)));
#else
  const U32 u = bit_cast<U32>(v);
  return bit_cast<I32>((u & 0xffff) * factor >> 16 | ((u >> 16) * factor & 0xffff0000));
#endif
}

// One pixel to a lane, as its bytes (0, 1, 2, 1). Pixels are `step` bytes apart, which `Step`
// repeats if it is 3 or 4. Reads up to 4 bytes beyond the last pixel.
template <int Step>
inline I32 load_pixels(const uint8_t* from, ptrdiff_t step) {
  constexpr uint32_t kOrder = 0x01020100;
#if LANDSURE_VECTOR_BYTES == 32
  if constexpr (Step != 0) {
    const U32 order = kOrder + (U32(lane_index()) & 3) * (Step * 0x01010101);
    const __m256i bytes = _mm256_set_m128i(load<__m128i>(from + 4 * Step), load<__m128i>(from));
    return I32(_mm256_shuffle_epi8(bytes, __m256i(order)));
  }
#endif
  return pick_bytes<kOrder>(gather_lanes([=](int i) { return from + i * step; }));
}

// Asks for a cache line early. The address need not be valid.
inline void prefetch([[maybe_unused]] uintptr_t address) {
#ifdef __GNUC__
  __builtin_prefetch(reinterpret_cast<const void*>(address));
#endif
}

// 1.5 * 2^23: adding it rounds a float to an integer, and leaves that integer in the low bits.
constexpr float kRoundingShift = 12582912.0f;

// e^x within 2 ulp, and 0 below -87. NaN stays NaN. With x = n ln 2 + r and |r| <= ln 2 / 2, it is
// 2^n times the Taylor series of e^r.
inline F32 vexp(F32 x) {
  const F32 limited = vmin(splat(88.0f), vmax(splat(-87.0f), x));
  const F32 shifted = limited * 1.44269504f + kRoundingShift;
  const F32 n = shifted - kRoundingShift;
  const F32 r = limited - n * 0.693359375f + n * 2.12194440e-4f;
  F32 series = splat(1.0f / 5040);
  for (float term : {1.0f / 720, 1.0f / 120, 1.0f / 24, 1.0f / 6, 0.5f, 1.0f, 1.0f}) {
    series = series * r + term;
  }
  const F32 power = bit_cast<F32>((bit_cast<U32>(shifted) + 127) << 23);
  return x < -87.0f ? F32{} : series * power;
}

// The same in double precision, for x up to 709, and 0 below -708.
inline F64 vexp(F64 x) {
  constexpr double kShift = 6755399441055744.0;  // 1.5 * 2^52
  const F64 shifted = x * 1.4426950408889634 + kShift;
  const F64 n = shifted - kShift;
  const F64 r = x - n * 0.693145751953125 - n * 1.4286068203094173e-6;
  // Even and odd terms are summed apart, which halves the chain of dependent operations.
  const F64 square = r * r;
  double factorial = 479001600;  // 12!
  F64 even = splat(1 / factorial), odd = splat(1 / (13 * factorial));
  for (int k = 12; k > 0; k -= 2) {
    odd = odd * square + 1 / (factorial /= k);
    even = even * square + 1 / (factorial /= k - 1);
  }
  const F64 series = odd * r + even;
  const F64 power = bit_cast<F64>((bit_cast<Vec<uint64_t>>(shifted) + 1023) << 52);
  return x < -708.0 ? F64{} : series * power;
}
