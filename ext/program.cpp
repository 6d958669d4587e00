#include "program.hpp"

#include "alignment.hpp"

namespace landsure {
namespace {

constexpr int kMaxSteps = 2048, kMaxChips = 64, kMaxWorkspace = 1 << 22;
constexpr double kMaxGridNanoseconds = 1e8;  // a face; the other steps are bounded by their sizes
constexpr int kPadding = Matrix::kColumns;

int total_length(const Spans& spans) {
  int64_t total = 0;
  for (const Span& span : spans) total += span.length;
  require(total >= 1 && total <= kMaxWorkspace, "a layer must have 1 to 4,194,304 inputs");
  return static_cast<int>(total);
}

// The state of one face on its way through the steps.
class Runner {
 public:
  Runner(const Image& image, Point origin, float* workspace)
      : image_(image), origin_(origin), workspace_(workspace) {}

  void run(const step::Align& align, float* out) {
    static thread_local Scratch<uint8_t> scratch;
    KeyPoints points, targets = align.chip_template;
    std::copy_n(at(align.points), kCoordinates, points.begin());
    for (int k = 0; k < kKeyPoints; ++k) {
      if (!align.fit[k]) targets[2 * k] = NAN;
    }
    const Affine to_chip = fit_similarity(points.data(), targets.data(), kKeyPoints);
    for (int i = 0; i < kCoordinates; i += 2) {
      Point p = to_chip({points[i], points[i + 1]});
      if (std::isnan(p.x + p.y)) p = {align.chip_template[i], align.chip_template[i + 1]};
      out[i] = static_cast<float>(std::floor(bounded(p.x, -align.size, 2 * align.size) + 0.5));
      out[i + 1] = static_cast<float>(std::floor(bounded(p.y, -align.size, 2 * align.size) + 0.5));
    }
    const Affine& m = from_chip_ = to_chip.inverse();
    float* entry = out + kCoordinates;
    for (double value : {m.xx, m.xy, m.x0, m.yx, m.yy, m.y0}) *entry++ = static_cast<float>(value);

    constexpr int kSlack = 32;  // sum_orientations reads whole vectors
    uint8_t* chip = scratch.get(align.size * align.size + kSlack);
    const double times = align.enough_pixels ? face_size(workspace_) / align.enough_pixels : 1;
    const int k = static_cast<int>(bounded(times, 1, kMaxImageSide));
    const Affine to_image{m.xx / k, m.xy / k, (m.x0 + origin_.x) / k,
                          m.yx / k, m.yy / k, (m.y0 + origin_.y) / k};
    const auto warp = std::exchange(thinning_, k) == k ? kernels_.warp_again : kernels_.warp;
    warp(image_.thinned(k), to_image, align.size, align.size, chip);
    chip_ = Image::grey(chip, align.size, align.size, align.size);
    align_ = &align;
    anchors_ = out;
    sums_.data = nullptr;
  }

  void run(const step::Describe& describe, float* out) {
    const int k = describe.point, middle = chip_.width / 2;
    const int x = k < 0 ? middle : static_cast<int>(anchors_[2 * k]);
    const int y = k < 0 ? middle : static_cast<int>(anchors_[2 * k + 1]);
    if (const Grid* grid = std::get_if<Grid>(&describe.descriptor)) {
      const Point centre{double(x), double(y)};
      return kernels_.describe(chip_, *grid, &centre, 1, out);
    }
    if (!sums_.data) sums_ = kernels_.sum_orientations(chip_.data, chip_.width);
    kernels_.pool_cells(sums_, std::get<Cells>(describe.descriptor), x, y, out);
  }

  void run(const step::Shape&, float* out) {
    for (int i = 0; i < kCoordinates; ++i) {
      out[i] = static_cast<float>((anchors_[i] - align_->chip_template[i]) / align_->face_size);
    }
  }

  void run(const step::Dense& dense, float* out) {
    static thread_local Scratch<float> scratch;
    const Matrix& matrix = dense.matrix;
    float* input = scratch.get(matrix.padded_columns());
    std::fill(gather(dense.inputs, input), input + matrix.padded_columns(), 0.0f);
    kernels_.multiply(matrix, input, out);
    float shift = 0;
    if (dense.gamma > 0) {
      double norm = 0;
      for (int c = 0; c < matrix.columns; ++c) norm += double(input[c]) * input[c];
      shift = static_cast<float>(dense.gamma * norm);
    }
    for (int r = 0; r < matrix.rows; ++r) out[r] += dense.bias[r] - shift;
    if (dense.gamma > 0) kernels_.exponentiate(out, matrix.padded_rows());
  }

  void run(const step::Apply& apply, float* out) {
    float* const end = gather(apply.inputs, out);
    const auto each = [&](auto function) { std::transform(out, end, out, function); };
    switch (apply.function) {
      case step::Apply::kIdentity:
        return;
      case step::Apply::kRelu:
        return each([](float v) { return v < 0 ? 0 : v; });
      case step::Apply::kExp:
        return kernels_.exponentiate(out, round_up(int(end - out), kPadding));
      case step::Apply::kSqrt:
        return each([](float v) { return std::sqrt(v); });
      case step::Apply::kIsPresent:
        return each([](float v) { return std::isnan(v) ? 0.0f : 1.0f; });
      case step::Apply::kErrorOfConfidence:
        return each([](float v) {
          return static_cast<float>(kSigma *
                                    std::sqrt(2 * std::log(1 / std::clamp(v, 1e-6f, 1.0f))));
        });
    }
  }

  void run(const step::Move& move, float* out) {
    const float* d = at(move.displacement);
    const double unit = align_->face_size;
    for (int i = 0; i < kCoordinates; i += 2) {
      const Point p = from_chip_({anchors_[i] + unit * d[i], anchors_[i + 1] + unit * d[i + 1]});
      out[i] = static_cast<float>(p.x);
      out[i + 1] = static_cast<float>(p.y);
    }
  }

  void run(const step::Distance& distance, float* out) {
    const float *from = at(distance.from), *to = at(distance.to);
    const auto size = static_cast<float>(face_size(to));
    float total = 0, count = 0;
    for (int k = 0; k < kKeyPoints; ++k) {
      const float dx = to[2 * k] - from[2 * k], dy = to[2 * k + 1] - from[2 * k + 1];
      const bool present = !std::isnan(from[2 * k]);
      out[k] = present ? std::sqrt(dx * dx + dy * dy) / size : 0;
      total += out[k];
      count += present;
    }
    out[kKeyPoints] = total / count;
  }

  void run(const step::Blend& blend, float* out) {
    const float *from = at(blend.from), *to = at(blend.to), *weights = at(blend.weights);
    for (int i = 0; i < kCoordinates; ++i) {
      const float weight = std::clamp(weights[i / 2], 0.0f, 1.0f);
      out[i] = std::isnan(from[i]) ? to[i] : from[i] + weight * (to[i] - from[i]);
    }
  }

 private:
  const float* at(Span span) const { return workspace_ + span.offset; }

  float* gather(const Spans& spans, float* out) const {
    for (const Span& span : spans) out = std::copy_n(at(span), span.length, out);
    return out;
  }

  const Kernels& kernels_ = kernels();
  const Image& image_;
  const Point origin_;
  const float* const workspace_;

  // The latest alignment.
  const step::Align* align_ = nullptr;
  int thinning_ = 0;
  const float* anchors_ = nullptr;
  Affine from_chip_{};
  Image chip_{};
  OrientationSums sums_{};
};

}  // namespace

// Checks a step against the program so far, and gives the length of its result.
struct Program::Sizer {
  Program& program;

  int operator()(const step::Align& align) const {
    program.require_span(align.points, kCoordinates);
    require(align.size >= 8 && align.size <= kMaxModelChip, "a chip must be 8 to 512 pixels wide");
    require(align.face_size >= 1 && align.face_size <= 4096, "a chip's face size is out of range");
    for (double v : align.chip_template) require(std::abs(v) <= 4096, "a template is out of range");
    require(align.enough_pixels >= 0, "enough_pixels must not be negative");
    require(align.fit[0] && align.fit[1], "an alignment must fit both eyes");
    require(++program.chips_ <= kMaxChips, "a model may have at most 64 alignments");
    return kCoordinates + 6;
  }

  int operator()(const step::Describe& describe) const {
    require_chip();
    require(describe.point >= -1 && describe.point < kKeyPoints, "there is no such key point");
    const auto length = [](const auto& descriptor) {
      descriptor.validate();
      return static_cast<int>(std::min<int64_t>(descriptor.length(), kMaxWorkspace));
    };
    const int values = std::visit(length, describe.descriptor);
    if (const Grid* grid = std::get_if<Grid>(&describe.descriptor)) {
      program.grid_nanoseconds_ += grid->nanoseconds();
      require(program.grid_nanoseconds_ <= kMaxGridNanoseconds,
              "the descriptors are too much work for one face: use fewer or smaller patches");
    }
    return values;
  }

  int operator()(const step::Shape&) const {
    require_chip();
    return kCoordinates;
  }

  int operator()(const step::Dense& dense) const {
    require(inputs(dense.inputs) == dense.matrix.columns, "its weights do not match its inputs");
    require(dense.bias.size() == size_t(dense.matrix.rows), "its bias does not match its weights");
    return dense.matrix.rows;
  }

  int operator()(const step::Apply& apply) const { return inputs(apply.inputs); }

  int operator()(const step::Move& move) const {
    require_chip();
    program.require_span(move.displacement, kCoordinates);
    return kCoordinates;
  }

  int operator()(const step::Distance& distance) const {
    program.require_span(distance.from, kCoordinates);
    program.require_span(distance.to, kCoordinates);
    return kKeyPoints + 1;
  }

  int operator()(const step::Blend& blend) const {
    program.require_span(blend.from, kCoordinates);
    program.require_span(blend.to, kCoordinates);
    program.require_span(blend.weights, kKeyPoints);
    return kCoordinates;
  }

  int inputs(const Spans& spans) const {
    for (const Span& span : spans) program.require_span(span);
    return total_length(spans);
  }

  void require_chip() const { require(program.chips_ > 0, "it needs an alignment before it"); }
};

Span Program::add(Step step) {
  require(steps_.size() < kMaxSteps, "a model may have at most 2,048 steps");
  const Span out{used_, std::visit(Sizer{*this}, step)};
  require(out.length <= kMaxWorkspace - used_, "a model may compute at most 4,194,304 values");
  used_ += round_up(out.length, kPadding);  // kernels write whole vectors
  steps_.emplace_back(std::move(step), out);
  return out;
}

void Program::require_span(Span span, int length) const {
  require(span.offset >= 0 && span.length >= 1 && span.length <= used_ - span.offset,
          "it reads values that nothing wrote");
  require(!length || span.length == length, "an input has the wrong length");
}

const float* Program::run(const Image& image, const KeyPoints& points) const {
  static thread_local Scratch<float> scratch;
  float* workspace = scratch.get(used_);
  const Point from = origin(points);
  for (int i = 0; i < kCoordinates; i += 2) {
    const bool missing = std::isnan(points[i] + points[i + 1]);
    workspace[i] = missing ? NAN : static_cast<float>(points[i] - from.x);
    workspace[i + 1] = missing ? NAN : static_cast<float>(points[i + 1] - from.y);
  }
  Runner runner(image, from, workspace);
  for (const auto& entry : steps_) {
    float* out = workspace + entry.second.offset;
    std::visit([&](const auto& step) { runner.run(step, out); }, entry.first);
  }
  return workspace;
}

}  // namespace landsure
