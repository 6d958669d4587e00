// Histograms of a row of cells, which HOG and LBP share.
//
// Neighbouring pixels mostly vote for the same bin, and an addition would wait for the one before.
// So each column of pixels has a histogram of its own, and a cell is the sum of its columns.

template <class T>
class ColumnHistograms {
 public:
  // Empty histograms in this thread's memory: only one object at a time may use it.
  ColumnHistograms(int columns, int bins) : columns_(columns), stride_(round_up(bins, kLanes)) {
    static thread_local Scratch<T> scratch;
    sums_ = scratch.get(size_t(columns) * stride_);
    std::fill_n(sums_, size_t(columns) * stride_, T{});
  }

  // The number of bins, padded to whole vectors.
  int stride() const { return stride_; }

  // What to pass to vote() for the `bins` of the columns from x on.
  I32 slots(int x, I32 bins) const { return lane_index() * stride_ + x * stride_ + bins; }

  // Adds weight(x) to each column's slot.
  template <class Weight>
  void vote(const int32_t* slots, Weight weight) {
    T* const sums = sums_;
    const ptrdiff_t columns = columns_;
    ptrdiff_t x = 0;
    for (; x + 8 <= columns; x += 8) {
      for (int i = 0; i < 8; ++i) sums[slots[x + i]] += weight(x + i);
    }
    for (; x < columns; ++x) sums[slots[x]] += weight(x);
  }

  // Writes the mean vote of `cells` cells of `width` x `height` pixels, and empties their columns.
  // Each cell takes stride() values, ending in zeros, and starts `step` after the one before.
  void take_cells(int cells, int width, int height, float* out, int step) {
    const float scale = 1 / (static_cast<float>(width) * height);
    const ptrdiff_t stride = stride_;
    T* first = sums_;
    for (int cell = 0; cell < cells; ++cell, first += width * stride, out += step) {
      for (int bin = 0; bin < stride; bin += kLanes) {
        Vec<T> sum{};
        for (T* column = first + bin; column < first + width * stride; column += stride) {
          sum += load<Vec<T>>(column);
          store(column, Vec<T>{});
        }
        store(out + bin, convert<F32>(sum) * scale);
      }
    }
  }

 private:
  int columns_, stride_;
  T* sums_;
};

// Bytes as floats. Both arrays must reach to a whole vector.
inline void widen(const uint8_t* from, size_t count, float* to) {
  for (size_t i = 0; i < count; i += kLanes) {
    store(to + i, convert<F32>(load_widened<int32_t>(from + i)));
  }
}
