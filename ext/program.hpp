// A model compiled to a list of steps, which run from pixels to scores.
//
// Steps read and write spans of one array of floats, the workspace. Points in it are (x, y) in
// image pixels from the middle of the given eyes, with NaN for a missing one. Adding a step checks
// every size against what earlier steps wrote, so a program that was built runs within bounds.
// A finished program is never changed, and may run on many threads at once.
#pragma once

#include "kernels.hpp"

namespace landsure {

constexpr int kKeyPoints = 7;
constexpr int kCoordinates = 2 * kKeyPoints;
constexpr double kSigma = 0.1;  // confidence = exp(-error^2 / (2 sigma^2))
using KeyPoints = std::array<double, kCoordinates>;

// 2.5 * max(eye distance, 0.9 * distance from the eyes' midpoint to the mouth corners' midpoint).
template <class T>
double face_size(const T* p) {
  const auto squared = [](double x, double y) { return x * x + y * y; };
  const double mouth = squared(p[6] + p[10] - p[0] - p[2], p[7] + p[11] - p[1] - p[3]);
  return 2.5 * std::sqrt(std::fmax(squared(p[2] - p[0], p[3] - p[1]), 0.45 * 0.45 * mouth));
}

struct Span {
  int offset, length;
};
using Spans = std::vector<Span>;

namespace step {

// Makes the chip that later descriptors read. Writes 14 anchors (each point's nearest chip pixel,
// or the template's if it is missing), then the 6 entries of the map from chip to workspace points.
struct Align {
  Span points;
  KeyPoints chip_template;
  std::array<bool, kKeyPoints> fit;  // the points that decide the alignment
  int size;
  double face_size;   // the chip pixels in one unit of Shape and Move
  int enough_pixels;  // unless 0, a face k times this size is read at every k-th pixel
};

// `point` is a key point, or -1 for the middle of the chip.
struct Describe {
  int point;
  std::variant<Grid, Cells> descriptor;
};

struct Shape {};  // the anchors' offsets from the template

// matrix * x + bias or, with a gamma, exp(matrix * x + bias - gamma * |x|^2).
struct Dense {
  Spans inputs;
  Matrix matrix;
  std::vector<float> bias;
  float gamma;
};

struct Apply {
  enum Function { kIdentity, kRelu, kExp, kSqrt, kIsPresent, kErrorOfConfidence };
  Spans inputs;
  Function function;
};

struct Move {  // the anchors plus a displacement in the chip, as workspace points
  Span displacement;
};

struct Distance {  // for each point, and then their mean, in face sizes of `to`; 0 if missing
  Span from, to;
};

struct Blend {  // from + weight * (to - from), with the weight cut to 0..1; `to` if missing
  Span from, to, weights;
};

}  // namespace step

class Program {
 public:
  using Step = std::variant<step::Align, step::Describe, step::Shape, step::Dense, step::Apply,
                            step::Move, step::Distance, step::Blend>;

  static constexpr Span kGivenPoints{0, kCoordinates};

  // Appends a step, and returns where its result will be.
  Span add(Step step);

  // Throws unless earlier steps wrote the span, and it has this length (any, if 0).
  void require_span(Span span, int length = 0) const;

  // Where workspace points are measured from.
  static Point origin(const KeyPoints& p) { return {(p[0] + p[2]) / 2, (p[1] + p[3]) / 2}; }

  // Returns the workspace, which is valid until this thread's next run.
  const float* run(const Image& image, const KeyPoints& points) const;

 private:
  struct Sizer;

  std::vector<std::pair<Step, Span>> steps_;
  int used_ = round_up(kCoordinates, Matrix::kColumns);
  int chips_ = 0;
  double grid_nanoseconds_ = 0;
};

}  // namespace landsure
