// Reading any image as 8-bit grey.
//
// Each channel is first rounded to 8 bits, so all dtypes of one picture agree exactly. Then
//   grey = (77 R + 150 G + 29 B + 128) / 256,
// which is ITU-R BT.601 with 8-bit weights. Alpha is ignored.

constexpr int kRed = 77, kGreen = 150, kBlue = 29;

template <class V>
inline V mixed(V red, V green, V blue) {
  return V(red * kRed + green * kGreen + blue * kBlue + 128) >> 8;
}

// One vector of adjacent values on the scale 0..255. A float outside 0..1 sets its lane of `bad`.
template <class T>
inline I32 levels_of(const uint8_t* from, I32& bad) {
  if constexpr (std::is_floating_point_v<T>) {
    constexpr float kSlack = 1e-5f;  // rounding noise, as left by resizing or colour conversion
    const F32 v = load_floats<T>(from);
    const F32 limited = vmin(vmax(v, splat(-kSlack)), splat(1 + kSlack));  // NaN becomes -kSlack
    bad |= limited != v;
    return convert<I32>(limited * 255 + 0.5f);
  } else {
    const I32 v = load_widened<int32_t>(reinterpret_cast<const T*>(from));
    return (v * 255 + 32895) >> 16;  // v / 257, rounded
  }
}

// Brings `count` values, `step` bytes apart, to 8 bits.
template <class T>
void narrow_values(const uint8_t* __restrict from, ptrdiff_t step, int count,
                   uint8_t* __restrict out) {
  if constexpr (sizeof(T) == 1) {
    if (step == 3) {  // one channel of a colour image: a constant step lets the compiler vectorise
      for (int i = 0; i < count; ++i) out[i] = from[ptrdiff_t{i} * 3];
    } else {
      for (int i = 0; i < count; ++i) out[i] = from[i * step];
    }
  } else {
    constexpr int kBlock = 4 * kLanes;
    I32 bad{};
    const auto narrow = [&](const uint8_t* block, uint8_t* to) {
      I32 levels[4];
      for (int i = 0; i < 4; ++i) levels[i] = levels_of<T>(block + i * kLanes * sizeof(T), bad);
      store_bytes(to, levels);
    };
    for (int next = 0; next < count; next += kBlock) {
      if (step == sizeof(T) && count >= kBlock) {
        const int first = std::min(next, count - kBlock);
        narrow(from + first * step, out + first);
      } else {
        T gathered[kBlock] = {};
        uint8_t levels[kBlock];
        const int length = std::min(kBlock, count - next);
        for (int i = 0; i < length; ++i) gathered[i] = load<T>(from + (next + i) * step);
        narrow(reinterpret_cast<const uint8_t*>(gathered), levels);
        std::memcpy(out + next, levels, length);
      }
    }
    require(
        !sum_lanes<int32_t>(bad),
        "a float image must hold values from 0 to 1, without NaN: divide by 255, or pass uint8");
  }
}

// Grey from `count` 8-bit pixels that lie `step` bytes apart, with adjacent channels. `Step` fixes
// that number unless it is 0. The memory `ahead` bytes on, which is the next row's, is prefetched.
template <int Step>
void mix_pixels(const uint8_t* from, ptrdiff_t step, ptrdiff_t ahead, int count, bool bgr,
                uint8_t* out) {
  if (Step) step = Step;
  // Green is split in two so that each pair of weights sums to 128 and its dot product fits.
  const int first = bgr ? kBlue : kRed, last = bgr ? kRed : kBlue;
  const I32 weights = splat(pack_pair(first | (128 - first) << 8, last | (128 - last) << 8));
  constexpr int kBlock = 4 * kLanes;
  const int last_block = count - kBlock - 2;  // load_pixels reads into the next two pixels
  int x = 0;
  while (last_block >= 0 && x < count - 2) {
    x = std::min(x, last_block);
    I32 grey[4];
    for (int i = 0; i < 4; ++i) {
      const uint8_t* pixels = from + (x + i * kLanes) * step;
      if (!Step || i % 2 == 0) prefetch(reinterpret_cast<uintptr_t>(pixels) + ahead);
      const I32 pairs = dot_bytes(load_pixels<Step>(pixels, step), weights);
      grey[i] = (dot_pairs(pairs, splat(pack_pair(1, 1))) + 128) >> 8;
    }
    store_bytes(out + x, grey);
    x += kBlock;
  }
  for (; x < count; ++x) {
    const uint8_t* pixel = from + x * step;
    out[x] = mixed<int>(pixel[bgr ? 2 : 0], pixel[1], pixel[bgr ? 0 : 2]);
  }
}

// Grey from `count` pixels whose channels lie `channel` bytes apart, each as a run of bytes.
inline void mix_planes(const uint8_t* from, ptrdiff_t channel, int count, bool bgr, uint8_t* out) {
  const uint8_t *red = from + (bgr ? 2 * channel : 0), *green = from + channel;
  const uint8_t* blue = from + (bgr ? 0 : 2 * channel);
  constexpr int kBlock = kLanesOf<uint16_t>;
  if (count < kBlock) {
    for (int x = 0; x < count; ++x) out[x] = mixed<int>(red[x], green[x], blue[x]);
    return;
  }
  for (int next = 0; next < count; next += kBlock) {
    const int x = std::min(next, count - kBlock);
    store_bytes(out + x, mixed(load_widened<uint16_t>(red + x), load_widened<uint16_t>(green + x),
                               load_widened<uint16_t>(blue + x)));
  }
}

// Grey from `count` pixels of one row, all inside the image.
template <class T>
void read_span(const Image& image, const uint8_t* from, int count, uint8_t* out) {
  const ptrdiff_t step = image.column_stride;
  if (step < 0) {  // a mirrored view is read forwards, from its other end
    Image forwards = image;
    forwards.column_stride = -step;
    read_span<T>(forwards, from + (count - 1) * step, count, out);
    return std::reverse(out, out + count);
  }
  if (!image.colour) {
    if (image.plain()) return void(std::memcpy(out, from, count));
    return narrow_values<T>(from, step, count, out);
  }
  // A view with reversed channels is the other channel order, read from its last channel.
  const bool reversed = image.channel_stride < 0, bgr = image.bgr != reversed;
  const ptrdiff_t channel = std::abs(image.channel_stride);
  if (reversed) from -= 2 * channel;
  const bool packed = channel == sizeof(T) && step == 3 * channel;
  if (sizeof(T) == 1 && channel == 1 && step >= 3) {
    const auto mix = step == 3 ? mix_pixels<3> : step == 4 ? mix_pixels<4> : mix_pixels<0>;
    return mix(from, step, image.row_stride, count, bgr, out);
  }
  if (sizeof(T) == 1 && step == 1) return mix_planes(from, channel, count, bgr, out);

  static thread_local Scratch<uint8_t> scratch;
  uint8_t* levels = scratch.get(3 * count);
  if (packed) {
    narrow_values<T>(from, channel, 3 * count, levels);
    return mix_pixels<3>(levels, 3, 0, count, bgr, out);
  }
  for (int c = 0; c < 3; ++c) narrow_values<T>(from + c * channel, step, count, levels + c * count);
  mix_planes(levels, count, count, bgr, out);
}

template <class T>
void read_rows(const Image& image, Rect rect, uint8_t* out, ptrdiff_t out_stride) {
  // Columns [first, first + count) are read; a rectangle that misses the image reads one.
  const int first = std::clamp(rect.x, 0, image.width - 1);
  const int count = std::clamp(rect.x + rect.width - 1, 0, image.width - 1) - first + 1;
  const int before = std::clamp(first - rect.x, 0, rect.width - count);
  const int after = rect.width - before - count;
  for (int row = 0; row < rect.height; ++row, out += out_stride) {
    const int y = std::clamp(rect.y + row, 0, image.height - 1);
    const uint8_t* from = image.data + y * image.row_stride + first * image.column_stride;
    read_span<T>(image, from, count, out + before);
    if (before) std::memset(out, out[before], before);
    if (after) std::memset(out + before + count, out[before + count - 1], after);
  }
}

inline void read_by_rows(const Image& image, Rect rect, uint8_t* out, ptrdiff_t out_stride) {
  switch (image.type) {
    case PixelType::kUint8:
      return read_rows<uint8_t>(image, rect, out, out_stride);
    case PixelType::kUint16:
      return read_rows<uint16_t>(image, rect, out, out_stride);
    case PixelType::kFloat32:
      return read_rows<float>(image, rect, out, out_stride);
    case PixelType::kFloat64:
      return read_rows<double>(image, rect, out, out_stride);
  }
}

// Transposes 8 x 8 bytes, by exchanging the off-diagonal blocks of side 1, 2 and 4.
inline void transpose_block(const uint8_t* from, ptrdiff_t stride, uint8_t* out,
                            ptrdiff_t out_stride) {
  uint64_t rows[8];
  for (int i = 0; i < 8; ++i) rows[i] = load<uint64_t>(from + i * stride);
  const auto exchange = [&](int side, uint64_t mask) {
    for (int i = 0; i < 8; ++i) {
      if (i & side) continue;
      const uint64_t change = (rows[i] >> 8 * side ^ rows[i + side]) & mask;
      rows[i] ^= change << 8 * side;
      rows[i + side] ^= change;
    }
  };
  exchange(1, 0x00ff00ff00ff00ff);
  exchange(2, 0x0000ffff0000ffff);
  exchange(4, 0x00000000ffffffff);
  for (int i = 0; i < 8; ++i) store(out + i * out_stride, rows[i]);
}

// Reads a rectangle of at least 8 x 8 in tiles, along its columns. Last tiles and blocks overlap.
inline void read_by_columns(const Image& image, Rect rect, uint8_t* out, ptrdiff_t out_stride) {
  constexpr int kHeight = 256, kWidth = 64;
  alignas(64) uint8_t tile[kWidth * kHeight];
  const auto each = [](int total, int most, auto use) {
    for (int at = 0; at < total; at += most) {
      const int start = std::min(at, total - 8);
      use(start, std::min(most, total - start));
    }
  };
  each(rect.width, kWidth, [&](int left, int width) {
    each(rect.height, kHeight, [&](int top, int height) {
      read_by_rows(image.transposed(), {rect.y + top, rect.x + left, height, width}, tile, kHeight);
      each(height, 8, [&](int y, int) {
        uint8_t* const row = out + (top + y) * out_stride + left;
        each(width, 8, [&](int x, int) {
          transpose_block(tile + x * kHeight + y, kHeight, row + x, out_stride);
        });
      });
    });
  });
}

void read_grey(const Image& image, Rect rect, uint8_t* out, ptrdiff_t out_stride) {
  const bool by_columns = image.column_major() && std::min(rect.width, rect.height) >= 8;
  (by_columns ? read_by_columns : read_by_rows)(image, rect, out, out_stride);
}
