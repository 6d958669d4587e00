#include "scorer.hpp"

namespace landsure {
namespace {

constexpr double kSmallestFace = 8;                        // pixels
constexpr double kSurelyRight = 0.02, kSurelyWrong = 0.2;  // the ends of the range of tolerances

bool is_given(const KeyPoints& p, int k) { return !std::isnan(p[2 * k] + p[2 * k + 1]); }

double confidence_of(double error) { return std::exp(-error * error / (2 * kSigma * kSigma)); }

}  // namespace

Verdict blank(Refusal refusal) {
  Verdict verdict;
  verdict.refusal = static_cast<int>(refusal);
  std::fill_n(verdict.point_confidence, kKeyPoints, NAN);
  std::fill_n(verdict.point_error, kKeyPoints, NAN);
  std::fill_n(verdict.refined, kCoordinates, NAN);
  return verdict;
}

const char* reason_of(Refusal refusal) {
  switch (refusal) {
    case Refusal::kInfinite:
      return "a point is infinite: mark a missing point with NaN";
    case Refusal::kMissingEye:
      return "an eye is missing (NaN), and both are needed to align the face";
    case Refusal::kMissingNeeded:
      return "a key point that this model needs is missing: give the points that it was trained "
             "for, or use the bundled model";
    case Refusal::kTiny:
      return "the face is under 8 pixels: if the points run from 0 to 1, multiply them by the "
             "image's width and height";
    case Refusal::kEyesCoincide:
      return "both eyes are on one pixel";
    case Refusal::kEyeOutside:
      return "an eye is outside the image: points must be (x, y) in this image's pixels";
    case Refusal::kMostOutside:
      return "most key points are outside the image: points must be (x, y) in this image's pixels";
    case Refusal::kFarOutside:
      return "a point is far outside the image: mark a missing point with NaN";
    case Refusal::kMirrored:
      return "the eyes are swapped, or the points are (y, x): left_eye is the one on the image's "
             "left in an upright face";
    case Refusal::kNoAnswer:
      return "the model gave no finite score for these points";
    default:
      return nullptr;
  }
}

void Calibration::validate() const {
  require(tolerances.size() >= 2 && midpoints.size() == tolerances.size() &&
              limits.size() == tolerances.size(),
          "the calibration needs a midpoint and a limit at two or more tolerances");
  const auto positive = [](double v) { return v > 0 && std::isfinite(v); };
  for (size_t i = 0; i < tolerances.size(); ++i) {
    require(positive(slope) && positive(tolerances[i]) && positive(midpoints[i]) &&
                positive(limits[i]) && (i == 0 || tolerances[i] > tolerances[i - 1]),
            "the calibration must be positive and finite, with rising tolerances");
  }
}

Rule Calibration::rule(double tolerance, std::optional<double> threshold) const {
  constexpr double kRounding = 1e-8;  // as float32, both ends of the range lie just outside it
  require(tolerance >= tolerances.front() - kRounding && tolerance <= tolerances.back() + kRounding,
          "tolerance must be from 0.02 to 0.2, as a share of the face size");
  tolerance = std::clamp(tolerance, tolerances.front(), tolerances.back());
  require(!threshold || (*threshold >= 0 && *threshold <= 1),
          "threshold must be a probability, from 0 to 1");
  size_t i = 1;
  while (tolerances[i] < tolerance) ++i;
  const double t =
      std::log(tolerance / tolerances[i - 1]) / std::log(tolerances[i] / tolerances[i - 1]);
  const auto log_at = [&](const std::vector<double>& v) {
    return (1 - t) * std::log(v[i - 1]) + t * std::log(v[i]);
  };
  Rule rule{slope, log_at(midpoints), 0};
  rule.threshold = threshold ? *threshold : rule.probability(std::exp(log_at(limits)));
  return rule;
}

Scorer::Scorer(Program program, Outputs outputs, std::array<bool, kKeyPoints> needs,
               Calibration calibration)
    : program_(std::move(program)),
      outputs_(outputs),
      needs_(needs),
      calibration_(std::move(calibration)) {
  calibration_.validate();
  bool has_error = outputs.error.has_value();
  if (outputs.error) program_.require_span(*outputs.error, 1);
  if (outputs.refined) program_.require_span(*outputs.refined, kCoordinates);
  for (const auto& span : outputs.point_error) {
    if (span) program_.require_span(*span, 1);
    has_error |= span.has_value();
  }
  require(has_error, "a model must give an error for the face or for a key point");
}

Refusal Scorer::screen(const Image& image, const KeyPoints& p) const {
  for (double coordinate : p) {
    if (std::isinf(coordinate)) return Refusal::kInfinite;
  }
  if (!is_given(p, 0) || !is_given(p, 1)) return Refusal::kMissingEye;

  const Point origin = Program::origin(p);
  int given = 0, scored = 0, outside = 0;
  double side_of_eyes = 0;  // positive where the other points lie below the eyes, as they should
  for (int k = 0; k < kKeyPoints; ++k) {
    if (!is_given(p, k)) {
      if (needs_[k]) return Refusal::kMissingNeeded;
      continue;
    }
    const double x = p[2 * k], y = p[2 * k + 1];
    const double beyond = std::max({-0.5 - x, x + 0.5 - image.width,  //
                                    -0.5 - y, y + 0.5 - image.height});
    if (beyond > 0 && k < 2) return Refusal::kEyeOutside;
    if (beyond > std::max(image.width, image.height)) return Refusal::kFarOutside;
    ++given;
    scored += outputs_.error || outputs_.point_error[k];
    outside += beyond > 0;
    if (k >= 2) side_of_eyes += (p[2] - p[0]) * (y - origin.y) - (p[3] - p[1]) * (x - origin.x);
  }
  const bool eyes_coincide = std::abs(p[2] - p[0]) < 1 && std::abs(p[3] - p[1]) < 1;
  const bool normalised = std::max({p[0], p[1], p[2], p[3]}) <= 1;
  if (eyes_coincide && !normalised) return Refusal::kEyesCoincide;
  if (face_size(p.data()) < kSmallestFace) return Refusal::kTiny;
  if (eyes_coincide) return Refusal::kEyesCoincide;
  if (2 * outside > given) return Refusal::kMostOutside;
  if (side_of_eyes < -1e-6) return Refusal::kMirrored;
  return scored ? Refusal::kNone : Refusal::kMissingNeeded;
}

Verdict Scorer::check(const Image& image, const KeyPoints& points, const Rule& rule) const {
  const Verdict verdict = score(image, points, rule);

  // Two eyes alone have no shape that shows them to be swapped. Unless the verdict is clear, a
  // model that can locate a face also looks at them the other way round.
  bool eyes_alone = true;
  for (int k = 2; k < kKeyPoints; ++k) eyes_alone &= !is_given(points, k);
  if (eyes_alone && outputs_.refined && verdict.error > kSurelyRight &&
      verdict.error < kSurelyWrong) {
    KeyPoints swapped = points;
    std::swap_ranges(swapped.begin(), swapped.begin() + 2, swapped.begin() + 2);
    const double other = score(image, swapped, rule).error;
    if (other < std::min(verdict.error, kSigma)) return blank(Refusal::kMirrored);
  }
  return verdict;
}

Verdict Scorer::score(const Image& image, const KeyPoints& points, const Rule& rule) const {
  const Refusal refusal = screen(image, points);
  Verdict verdict = blank(refusal);
  if (refusal != Refusal::kNone) return verdict;

  const float* values = program_.run(image, points);
  double total = 0, count = 0;
  for (int k = 0; k < kKeyPoints; ++k) {
    if (!outputs_.point_error[k] || !is_given(points, k)) continue;
    verdict.point_error[k] = values[outputs_.point_error[k]->offset];
    verdict.point_confidence[k] = confidence_of(verdict.point_error[k]);
    total += verdict.point_error[k];
    ++count;
  }
  verdict.error = outputs_.error ? values[outputs_.error->offset] : total / count;
  if (!(verdict.error >= 0 && std::isfinite(verdict.error))) return blank(Refusal::kNoAnswer);
  verdict.confidence = confidence_of(verdict.error);
  verdict.failure_probability = rule.probability(verdict.error);
  verdict.ok = verdict.failure_probability < rule.threshold;

  if (outputs_.refined) {
    const Point origin = Program::origin(points);
    for (int i = 0; i < kCoordinates; ++i) {
      verdict.refined[i] = values[outputs_.refined->offset + i] + (i % 2 ? origin.y : origin.x);
    }
  }
  return verdict;
}

}  // namespace landsure
