// Reading one channel of an image as the numbers that it holds.

template <class Pixel, class T>
inline void convert_values(const uint8_t* __restrict from, ptrdiff_t step, int count,
                           T* __restrict out) {
  const auto run = [=](ptrdiff_t bytes) {
    for (int i = 0; i < count; ++i) out[i] = static_cast<T>(load<Pixel>(from + i * bytes));
  };
  // A constant step lets the compiler vectorise.
  if (step == sizeof(Pixel)) return run(sizeof(Pixel));
  if (sizeof(Pixel) == 1 && step == 3) return run(3);
  run(step);
}

// Columns [x, x + count) of row y. Those outside the image, or all if the row is, are zeros.
template <class T>
void read_values(const Image& image, int x, int y, int count, T* out) {
  const int before = y >= 0 && y < image.height ? std::clamp(-x, 0, count) : count;
  const int inside = std::clamp(image.width - x - before, 0, count - before);
  std::fill_n(out, before, T{});
  std::fill(out + before + inside, out + count, T{});
  if (inside == 0) return;
  const ptrdiff_t step = image.column_stride;
  const uint8_t* from = image.data + y * image.row_stride + (x + before) * step;
  switch (image.type) {
    case PixelType::kUint8:
      return convert_values<uint8_t>(from, step, inside, out + before);
    case PixelType::kUint16:
      return convert_values<uint16_t>(from, step, inside, out + before);
    case PixelType::kFloat32:
      return convert_values<float>(from, step, inside, out + before);
    case PixelType::kFloat64:
      return convert_values<double>(from, step, inside, out + before);
  }
}
