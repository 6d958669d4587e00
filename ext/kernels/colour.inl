// A colour chip with a black border, as face recognisers expect it.
//
// Each channel goes through the grey warp, which repeats edge pixels. Bilinear sampling of an image
// that is black outside gives that value times cover(x, width) * cover(y, height), where
//   cover(t, n) = min(t + 1, n - t), limited to 0..1.

// Multiplies a row of three planes by its cover. Pixel i lies at `first` + i * (map.xx, map.yx).
inline void darken_outside(const Image& image, const Affine& map, Point first, int width,
                           uint8_t* __restrict planes, size_t plane_size) {
  const auto cover = [](double t, int n) { return bounded(std::min(t + 1, n - t), 0, 1); };
  const auto cover_at = [&](int i) {
    return cover(first.x + i * map.xx, image.width) * cover(first.y + i * map.yx, image.height);
  };
  const auto darken = [&](int i) {
    const double share = cover_at(i);
    for (int c = 0; c < 3; ++c) {
      uint8_t& value = planes[c * plane_size + i];
      value = static_cast<uint8_t>(value * share + 0.5);
    }
    return share < 1;
  };
  // The pixels that are wholly inside form one run, so the work stops at it from both ends.
  int left = 0, right = width - 1;
  while (left <= right && darken(left)) ++left;
  while (right > left && darken(right)) --right;
}

// The chip is (height, width, 3), in the image's channel order. Grey gives three equal channels.
void warp_colour(const Image& image, const Affine& to_image, int height, int width,
                 uint8_t* __restrict out) {
  static thread_local Scratch<uint8_t> scratch;
  const size_t size = size_t(height) * width;
  uint8_t* const planes = scratch.get(3 * size);
  Image channel = image;
  channel.colour = false;
  for (int c = 0; c < 3; ++c) {
    if (c > 0 && !image.colour) {
      std::memcpy(planes + c * size, planes, size);
    } else {
      channel.data = image.data + c * image.channel_stride;
      warp(channel, to_image, height, width, planes + c * size);
    }
  }
  for (int y = 0; y < height; ++y) {
    darken_outside(image, to_image, to_image({0, double(y)}), width, planes + size_t(y) * width,
                   size);
  }
  for (size_t i = 0; i < size; ++i) {
    for (int c = 0; c < 3; ++c) out[3 * i + c] = planes[c * size + i];
  }
}
