// The table of the C interface. src/landsure/include/landsure.h declares and documents it.
#include <landsure.h>

#include <cstdio>

#include "arguments.hpp"
#include "bindings.hpp"
#include "scorer.hpp"

namespace landsure {
namespace {

static_assert(LANDSURE_KEY_POINTS == kKeyPoints);
static_assert(LANDSURE_UINT8 == int(PixelType::kUint8) &&
              LANDSURE_UINT16 == int(PixelType::kUint16) &&
              LANDSURE_FLOAT32 == int(PixelType::kFloat32) &&
              LANDSURE_FLOAT64 == int(PixelType::kFloat64));
static_assert(LANDSURE_HOG == int(Grid::kHog) && LANDSURE_LBP == int(Grid::kLbp) &&
              LANDSURE_SIFT == int(Grid::kSift));

// No exception may reach C, so it becomes a message.
template <class Work>
landsure_error guarded(const Work& work) noexcept {
  try {
    work();
    return nullptr;
  } catch (const std::bad_alloc&) {
    return "out of memory";
  } catch (const std::exception& error) {
    static thread_local char message[512];
    std::snprintf(message, sizeof message, "%s", error.what());
    return message;
  }
}

// The same with the GIL held, where it becomes a Python exception.
template <class Work>
bool succeeds(const Work& work) {
  try {
    work();
    return true;
  } catch (py::error_already_set& error) {
    error.restore();
  } catch (const InputError& error) {
    set_input_error(error);
  } catch (const std::exception& error) {
    py::set_error(PyExc_RuntimeError, error.what());
  }
  return false;
}

template <class... Pointers>
void require_pointers(Pointers... pointers) {
  require((pointers && ...), "an argument is NULL");
}

bool is_side(int length) { return length >= 1 && length <= kMaxImageSide; }

Image image_from(const landsure_image* image) {
  require(image && image->data, "the image or its data is NULL");
  require(is_side(image->height) && is_side(image->width),
          "each side of an image must be 1 to 16,777,216 pixels");
  require(image->type >= LANDSURE_UINT8 && image->type <= LANDSURE_FLOAT64,
          "an image's type must be LANDSURE_UINT8, _UINT16, _FLOAT32 or _FLOAT64");
  require(image->channels == LANDSURE_GREY || image->channels == LANDSURE_RGB ||
              image->channels == LANDSURE_BGR,
          "an image's channels must be LANDSURE_GREY, _RGB or _BGR");
  return {static_cast<const uint8_t*>(image->data),
          image->height,
          image->width,
          image->row_stride,
          image->column_stride,
          image->channel_stride,
          PixelType(image->type),
          image->channels != LANDSURE_GREY,
          image->channels == LANDSURE_BGR};
}

Grid grid_from(const landsure_grid* g) {
  require_pointers(g);
  return make_grid(g->kind, g->size, g->cells, g->orientations, g->radius, g->neighbors);
}

const landsure_model* model_of(PyObject* checker) {
  const Scorer* scorer = nullptr;
  succeeds([&] {
    require(checker && py::isinstance(checker, py::module_::import("landsure").attr("Checker")),
            "model_of needs a landsure.Checker");
    scorer = &py::handle(checker).attr("_scorer").cast<const Scorer&>();
  });
  return reinterpret_cast<const landsure_model*>(scorer);
}

int image_of(PyObject* array, int bgr, landsure_image* image) {
  const auto fill = [&] {
    require_pointers(array, image);
    require(py::isinstance<py::array>(array),
            "image_of needs a NumPy array: landsure.images.as_array makes one");
    const Image view = view_of(py::reinterpret_borrow<py::array>(array), bgr);
    const int channels = !view.colour ? LANDSURE_GREY : bgr ? LANDSURE_BGR : LANDSURE_RGB;
    *image = {view.data,          view.height,         view.width,     view.row_stride,
              view.column_stride, view.channel_stride, int(view.type), channels};
  };
  return succeeds(fill) ? 0 : -1;
}

landsure_error fit(const double* points, const double* targets, size_t count, double* transform) {
  return guarded([&] {
    require_pointers(points, targets, transform);
    fit_transform(points, targets, count, Scale::kEqualSpread, transform);
  });
}

landsure_error warp(const landsure_image* image, const double* transform, int height, int width,
                    uint8_t* chip) {
  return guarded([&] {
    require_pointers(transform, chip);
    require(is_side(height) && is_side(width),
            "each side of a chip must be 1 to 16,777,216 pixels");
    kernels().warp(image_from(image), to_image(transform), height, width, chip);
  });
}

landsure_error descriptor_length(const landsure_grid* grid, size_t* length) {
  return guarded([&] {
    require_pointers(length);
    *length = grid_from(grid).length();
  });
}

landsure_error describe(const landsure_image* image, const landsure_grid* grid,
                        const double* centers, size_t count, float* descriptors) {
  return guarded([&] {
    if (count) require_pointers(centers, descriptors);
    kernels().describe(image_from(image), grid_from(grid), finite_centers(centers, count), count,
                       descriptors);
  });
}

landsure_error gaussian_confidence(const double* predicted, const double* truth, size_t count,
                                   double sigma, double* confidence) {
  return guarded([&] {
    validate_sigmas(&sigma, 1);
    if (!count) return;
    require_pointers(predicted, truth, confidence);
    const auto kernel = std::get<ConfidenceKernel<double>>(kernels().gaussian_confidence);
    kernel(predicted, truth, &sigma, true, count, confidence);
  });
}

void fill_report(const Verdict& verdict, landsure_report* report) {
  report->ok = verdict.ok != 0;
  report->reason = reason_of(Refusal(int(verdict.refusal)));
  report->confidence = verdict.confidence;
  report->estimated_error = verdict.error;
  report->failure_probability = verdict.failure_probability;
  std::copy_n(verdict.point_confidence, kKeyPoints, report->key_point_confidence);
  std::copy_n(verdict.point_error, kKeyPoints, report->key_point_error);
  std::copy_n(verdict.refined, kCoordinates, report->refined);
}

landsure_error check(const landsure_model* model, const landsure_image* image,
                     const double* key_points, double tolerance, double threshold,
                     landsure_report* report) {
  const landsure_error error = guarded([&] {
    require_pointers(model, key_points, report);
    const Scorer& scorer = *reinterpret_cast<const Scorer*>(model);
    std::optional<double> chosen;
    if (threshold != LANDSURE_DEFAULT_THRESHOLD) chosen = threshold;
    const Rule rule = scorer.calibration().rule(tolerance, chosen);
    KeyPoints points;
    std::copy_n(key_points, kCoordinates, points.begin());
    fill_report(scorer.check(image_from(image), points, rule), report);
  });
  if (error && report) {  // a caller who ignores the error must not read an earlier face's verdict
    fill_report(blank(Refusal::kNone), report);
    report->reason = "the call failed: see the error that it returned";
  }
  return error;
}

const landsure_api kApi = {
    LANDSURE_API_VERSION, model_of, image_of, fit, warp, descriptor_length, describe,
    gaussian_confidence,  check,
};

}  // namespace

void bind_capi(py::module_& module) {
  module.attr("_C_API") = py::capsule(static_cast<const void*>(&kApi), LANDSURE_CAPSULE_NAME);
}

}  // namespace landsure
