// From an image and seven key points to a verdict: screening, a program, and its calibration.
#pragma once

#include <optional>

#include "program.hpp"

namespace landsure {

// Why a face was not scored.
enum class Refusal {
  kNone,
  kInfinite,
  kMissingEye,
  kMissingNeeded,
  kTiny,
  kEyesCoincide,
  kEyeOutside,
  kMostOutside,
  kFarOutside,
  kMirrored,
  kNoAnswer,
  kCount
};

// A static string, or null for kNone.
const char* reason_of(Refusal refusal);

// All doubles, so that a batch is one NumPy array. The defaults describe a refused face.
struct Verdict {
  double refusal = 0, ok = 0, confidence = 0, error = INFINITY, failure_probability = 1;
  double point_confidence[kKeyPoints], point_error[kKeyPoints], refined[kCoordinates];
};

// The verdict on a face that was not scored.
Verdict blank(Refusal refusal);

// At one tolerance, P(failure) = sigmoid(slope * (log(error) - log_midpoint)).
struct Rule {
  double slope, log_midpoint;
  double threshold;  // a face is ok below this probability

  double probability(double error) const {
    return 1 / (1 + std::exp(-slope * (std::log(error) - log_midpoint)));
  }
};

// Rules at rising tolerances. Between them, logarithms are interpolated.
struct Calibration {
  double slope;
  std::vector<double> tolerances;
  std::vector<double> midpoints;  // the estimated error at which a failure is as likely as not
  std::vector<double> limits;     // the estimated error below which a face is ok by default

  void validate() const;
  Rule rule(double tolerance, std::optional<double> threshold) const;
};

// Where a program leaves its answers. Without `error`, it is the mean over the given points.
struct Outputs {
  std::optional<Span> error, refined;
  std::array<std::optional<Span>, kKeyPoints> point_error;
};

// Never changed once built, so it may serve many threads at once.
class Scorer {
 public:
  Scorer(Program program, Outputs outputs, std::array<bool, kKeyPoints> needs,
         Calibration calibration);

  Verdict check(const Image& image, const KeyPoints& points, const Rule& rule) const;

  const Calibration& calibration() const { return calibration_; }

 private:
  Refusal screen(const Image& image, const KeyPoints& points) const;
  Verdict score(const Image& image, const KeyPoints& points, const Rule& rule) const;

  Program program_;
  Outputs outputs_;
  std::array<bool, kKeyPoints> needs_;
  Calibration calibration_;
};

}  // namespace landsure
