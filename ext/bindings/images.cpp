// Arrays as images, and the kernels that turn an image into another.
#include "arguments.hpp"
#include "bindings.hpp"

namespace landsure {
namespace {

PixelType pixel_type(const py::dtype& dtype) {
  if (dtype.byteorder() == '=' || dtype.byteorder() == '|') {
    if (dtype.kind() == 'u' && dtype.itemsize() == 1) return PixelType::kUint8;
    if (dtype.kind() == 'u' && dtype.itemsize() == 2) return PixelType::kUint16;
    if (dtype.kind() == 'f' && dtype.itemsize() == 4) return PixelType::kFloat32;
    if (dtype.kind() == 'f' && dtype.itemsize() == 8) return PixelType::kFloat64;
  }
  throw InputError("an image's dtype must be uint8, uint16, or float in 0..1, not " +
                   std::string(py::str(dtype)) + ": convert it, as with image.astype('uint8')");
}

Array<uint8_t> to_grey(const py::array& array, bool bgr) {
  const Image image = view_of(array, bgr);
  Array<uint8_t> grey({image.height, image.width});
  uint8_t* out = grey.mutable_data();
  const WithoutGil released;
  kernels().read_grey(image, {0, 0, image.width, image.height}, out, image.width);
  return grey;
}

// The chips are (n, height, width) for grey, or (n, height, width, 3) for colour.
void warp_into(const std::vector<py::array>& arrays, bool bgr, const Array<double>& transforms,
               Array<uint8_t>& chips, int threads) {
  const std::vector<Image> images = views_of(arrays, bgr);
  require_shape(transforms, {images.size(), 2, 3}, "each image needs one 2 x 3 transform");
  const bool colour = chips.ndim() == 4 && chips.shape(3) == 3;
  require((chips.ndim() == 3 || colour) && size_t(chips.shape(0)) == images.size() &&
              std::max(chips.shape(1), chips.shape(2)) <= kMaxImageSide,
          "each image needs one chip");
  const auto height = static_cast<int>(chips.shape(1)), width = static_cast<int>(chips.shape(2));
  const double* matrices = transforms.data();
  uint8_t* out = chips.mutable_data();
  const auto warp = colour ? kernels().warp_colour : kernels().warp;
  const size_t bytes = size_t(height) * width * (colour ? 3 : 1);
  run_released(images.size(), threads, [&](size_t i) {
    warp(images[i], to_image(matrices + 6 * i), height, width, out + i * bytes);
  });
}

// (n, k, 2) points and their (k, 2) targets to (n, 2, 3) transforms.
Array<double> fit_similarities(const Array<double>& points, const Array<double>& targets,
                               bool least_squares) {
  require(points.ndim() == 3 && points.shape(2) == 2, "points must have shape (n, k, 2)");
  const size_t faces = points.shape(0), count = points.shape(1);
  require_shape(targets, {count, 2}, "each point needs one target");
  Array<double> transforms({faces, size_t{2}, size_t{3}});
  for (size_t i = 0; i < faces; ++i) {
    fit_transform(points.data() + 2 * count * i, targets.data(), count,
                  least_squares ? Scale::kLeastSquares : Scale::kEqualSpread,
                  transforms.mutable_data() + 6 * i);
  }
  return transforms;
}

}  // namespace

Image view_of(const py::array& array, bool bgr) {
  const py::ssize_t channels = array.ndim() == 3 ? array.shape(2) : 1;
  if ((array.ndim() != 2 && array.ndim() != 3) || array.size() == 0 ||
      (channels != 1 && channels != 3 && channels != 4)) {
    throw InputError(
        "an image must have shape (height, width), (height, width, 3) or (height, width, 4) and "
        "some pixels, not " +
        std::string(py::str(array.attr("shape"))) + "; channels go last");
  }
  require(std::max(array.shape(0), array.shape(1)) <= kMaxImageSide,
          "no side of an image may exceed 16,777,216 pixels");
  return {static_cast<const uint8_t*>(array.data()),
          static_cast<int>(array.shape(0)),
          static_cast<int>(array.shape(1)),
          array.strides(0),
          array.strides(1),
          channels > 1 ? array.strides(2) : 0,
          pixel_type(array.dtype()),
          channels > 1,
          bgr};
}

std::vector<Image> views_of(const std::vector<py::array>& arrays, bool bgr) {
  std::vector<Image> images;
  images.reserve(arrays.size());
  for (const py::array& array : arrays) images.push_back(view_of(array, bgr));
  return images;
}

void bind_images(py::module_& module) {
  module.def("validate_image", [](const py::array& array) { view_of(array, false); });
  module.def("to_grey", &to_grey);
  module.def("warp", &warp_into, py::arg("images"), py::arg("bgr"), py::arg("transforms"),
             py::arg("chips").noconvert(), py::arg("threads"));
  module.def("fit_similarity", &fit_similarities, py::arg("points"), py::arg("targets"),
             py::arg("least_squares") = false);
}

}  // namespace landsure
