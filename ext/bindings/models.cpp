// Building a program step by step, and running it on faces.
#include "arguments.hpp"
#include "bindings.hpp"
#include "scorer.hpp"

namespace landsure {
namespace {

constexpr size_t kVerdictLength = sizeof(Verdict) / sizeof(double);

template <class T>
Matrix pack(const py::array& weights, const Array<float>& scale) {
  const auto plain = Array<T>::ensure(weights);
  if (!plain) throw std::bad_alloc();
  return {plain.data(), scale.data(), int(weights.shape(0)), int(weights.shape(1))};
}

Matrix matrix_of(const py::array& weights, const Array<float>& scale) {
  require(weights.ndim() == 2 && weights.size() > 0 &&
              std::max(weights.shape(0), weights.shape(1)) <= 1 << 22,
          "weights must have shape (outputs, inputs), with 1 to 4,194,304 of each");
  require_shape(scale, {size_t(weights.shape(0))}, "its scale does not match its weights");
  if (weights.dtype().equal(py::dtype::of<float>())) return pack<float>(weights, scale);
  if (weights.dtype().equal(py::dtype::of<int16_t>())) return pack<int16_t>(weights, scale);
  if (weights.dtype().equal(py::dtype::of<int8_t>())) return pack<int8_t>(weights, scale);
  throw InputError("weights must be float32, int16 or int8");
}

KeyPoints points_at(const double* data, size_t face) {
  KeyPoints points;
  std::copy_n(data + face * kCoordinates, kCoordinates, points.begin());
  return points;
}

// The values of `spans`, side by side, with one row a face.
void compute_values(const Program& program, const std::vector<py::array>& arrays, bool bgr,
                    const Array<double>& points, const Spans& spans, Array<float>& values,
                    int threads) {
  const std::vector<Image> images = views_of(arrays, bgr);
  size_t length = 0;
  for (const Span& span : spans) {
    program.require_span(span);
    length += span.length;
  }
  require_shape(points, {images.size(), kKeyPoints, 2}, "each image needs seven key points");
  require_shape(values, {images.size(), length}, "each image needs one row of values");
  const double* in = points.data();
  float* out = values.mutable_data();
  run_released(images.size(), threads, [&](size_t i) {
    const float* workspace = program.run(images[i], points_at(in, i));
    float* to = out + i * length;
    for (const Span& span : spans) to = std::copy_n(workspace + span.offset, span.length, to);
  });
}

void check_faces(const Scorer& scorer, const std::vector<py::array>& arrays, bool bgr,
                 const Array<double>& points, double tolerance, std::optional<double> threshold,
                 Array<double>& verdicts, int threads) {
  const Rule rule = scorer.calibration().rule(tolerance, threshold);
  const std::vector<Image> images = views_of(arrays, bgr);
  require_shape(points, {images.size(), kKeyPoints, 2}, "each image needs seven key points");
  require_shape(verdicts, {images.size(), kVerdictLength}, "each image needs one verdict");
  const double* in = points.data();
  double* out = verdicts.mutable_data();
  run_released(images.size(), threads, [&](size_t i) {
    const Verdict verdict = scorer.check(images[i], points_at(in, i), rule);
    std::memcpy(out + i * kVerdictLength, &verdict, sizeof verdict);
  });
}

template <class Step, class... Fields>
Span add(Program& program, Fields... fields) {
  return program.add(Step{std::move(fields)...});
}

}  // namespace

void bind_models(py::module_& module) {
  using Flags = std::array<bool, kKeyPoints>;
  using MaybeSpan = std::optional<Span>;

  py::class_<Span>(module, "Span")
      .def(py::init<int, int>())
      .def_readonly("offset", &Span::offset)
      .def_readonly("length", &Span::length);

  py::class_<Program>(module, "Program")
      .def(py::init())
      .def_property_readonly("given_points", [](const Program&) { return Program::kGivenPoints; })
      .def("align", &add<step::Align, Span, KeyPoints, Flags, int, double, int>)
      .def("grid",
           [](Program& program, int point, int kind, int size, int cells, int orientations,
              double radius, int neighbors) {
             const Grid grid = make_grid(kind, size, cells, orientations, radius, neighbors);
             return program.add(step::Describe{point, grid});
           })
      .def("cells",
           [](Program& program, int point, int count, int spacing, int width) {
             return program.add(step::Describe{point, Cells{count, spacing, width}});
           })
      .def("shape", &add<step::Shape>)
      .def("dense",
           [](Program& program, const Spans& inputs, const py::array& weights,
              const Array<float>& scale, const Array<float>& bias, float gamma) {
             const std::vector<float> biases(bias.data(), bias.data() + bias.size());
             return program.add(step::Dense{inputs, matrix_of(weights, scale), biases, gamma});
           })
      .def("apply",
           [](Program& program, const Spans& inputs, int function) {
             require(function >= 0 && function <= step::Apply::kErrorOfConfidence,
                     "there is no such function");
             return program.add(step::Apply{inputs, step::Apply::Function(function)});
           })
      .def("move", &add<step::Move, Span>)
      .def("distance", &add<step::Distance, Span, Span>)
      .def("blend", &add<step::Blend, Span, Span, Span>)
      .def("values", &compute_values, py::arg("images"), py::arg("bgr"), py::arg("points"),
           py::arg("spans"), py::arg("values").noconvert(), py::arg("threads"));

  py::class_<Scorer>(module, "Scorer")
      .def(py::init([](Program& program, MaybeSpan error, MaybeSpan refined,
                       std::array<MaybeSpan, kKeyPoints> point_error, Flags needs, double slope,
                       std::vector<double> tolerances, std::vector<double> midpoints,
                       std::vector<double> limits) {
        // The scorer takes the steps, so that large weights are not copied.
        return Scorer(std::exchange(program, Program()), {error, refined, point_error}, needs,
                      {slope, tolerances, midpoints, limits});
      }))
      .def("threshold",
           [](const Scorer& scorer, double tolerance, std::optional<double> threshold) {
             return scorer.calibration().rule(tolerance, threshold).threshold;
           })
      .def("check", &check_faces, py::arg("images"), py::arg("bgr"), py::arg("points"),
           py::arg("tolerance"), py::arg("threshold"), py::arg("verdicts").noconvert(),
           py::arg("threads"));

  py::list refusals;
  for (int i = 0; i < int(Refusal::kCount); ++i) refusals.append(reason_of(Refusal(i)));
  module.attr("REFUSALS") = py::tuple(refusals);
  module.attr("VERDICT_LENGTH") = kVerdictLength;
}

}  // namespace landsure
