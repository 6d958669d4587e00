// The one entry to the grid descriptors. The grid must have been validated; centres may be
// anything.

void describe(const Image& image, const Grid& grid, const Point* centers, size_t count,
              float* out) {
  switch (grid.kind) {
    case Grid::kHog:
      return describe_hog(image, grid, centers, count, out);
    case Grid::kLbp:
      return describe_lbp(image, grid, centers, count, out);
    case Grid::kSift:
      return describe_sift(image, grid, centers, count, out);
  }
}
