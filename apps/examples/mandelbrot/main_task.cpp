// An image rendered in tiles: the Mandelbrot set as a PNG file.

#include <png.h>
#include <p2hp/main_api.hpp>

#include "../example.hpp"
#include "picture.hpp"

namespace {

using mandelbrot::Picture;
using mandelbrot::pixel_bytes;

constexpr int longest_side = 16'384;

void paste_tile(const Picture& picture, const p2hp::Result& result, std::string& pixels) {
  const mandelbrot::Rectangle tile = picture.tile(int(result.index));
  const std::size_t row_bytes = std::size_t(tile.width) * pixel_bytes;
  if (!result.ok() || result.output.size() != row_bytes * tile.height) {
    throw p2hp::Error(p2hp::ErrorCode::failed,
                      "tile " + std::to_string(result.index) + " failed: " + result.error);
  }
  for (int row = 0; row < tile.height; ++row) {
    const std::size_t start = std::size_t(tile.top + row) * picture.width + tile.left;
    result.output.copy(&pixels[start * pixel_bytes], row_bytes, row * row_bytes);
  }
}

std::string render_on_pool(const Picture& picture) {
  auto pool = p2hp::Pool::connect();
  auto job = pool.open_job({.program = example::subtask_program(),
                            .shared = {{"width", std::to_string(picture.width)},
                                       {"height", std::to_string(picture.height)}}});
  job.apply(picture.tiles());  // a tile needs no input but its index
  job.close();
  std::string pixels(std::size_t(picture.width) * picture.height * pixel_bytes, '\0');
  for (const p2hp::Result& result : job.results()) paste_tile(picture, result, pixels);
  job.remove();
  return pixels;
}

void write_png(const std::string& path, const Picture& picture, const std::string& pixels) {
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = png_uint_32(picture.width),
                  .height = png_uint_32(picture.height),
                  .format = PNG_FORMAT_RGB};
  if (png_image_write_to_file(&image, path.c_str(), 0, pixels.data(), 0, nullptr) == 0) {
    throw p2hp::Error(p2hp::ErrorCode::failed, "cannot write " + path + ": " + image.message);
  }
}

}  // namespace

int main(int argc, char** argv) {
  const char* usage = "example-mandelbrot WIDTH HEIGHT FILE.png";
  return example::run(argc, argv, 3, usage, [](const auto& arguments) {
    const Picture picture{.width = int(example::number(arguments[0], longest_side)),
                          .height = int(example::number(arguments[1], longest_side))};
    write_png(arguments[2], picture, render_on_pool(picture));
  });
}
