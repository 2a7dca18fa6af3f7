#pragma once

#include <algorithm>
#include <cmath>
#include <string>

/// A view of the Mandelbrot set. Pixels are three bytes, red, green and blue, row after row.
namespace mandelbrot {

inline constexpr int pixel_bytes = 3;

struct Rectangle {
  int left = 0;
  int top = 0;
  int width = 0;
  int height = 0;
};

/// How soon the point's orbit escapes, made continuous; 0 if it stays.
inline double escape_time(double real, double imaginary) {
  double x = 0;
  double y = 0;
  for (int step = 1; step <= 1000; ++step) {
    const double next_x = x * x - y * y + real;
    y = 2 * x * y + imaginary;
    x = next_x;
    if (const double norm = x * x + y * y; norm > 256) return step + 3 - std::log2(std::log(norm));
  }
  return 0;
}

struct Picture {
  static constexpr int tile_side = 128;

  int width = 0;
  int height = 0;

  int columns() const { return (width + tile_side - 1) / tile_side; }
  int tiles() const { return columns() * ((height + tile_side - 1) / tile_side); }

  /// Those at the right and lower edges may be cut short.
  Rectangle tile(int index) const {
    const int left = index % columns() * tile_side;
    const int top = index / columns() * tile_side;
    return {left, top, std::min(tile_side, width - left), std::min(tile_side, height - top)};
  }

  std::string render(const Rectangle& part) const {
    const double pixel = std::max(3.2 / width, 2.4 / height);
    std::string pixels;
    for (int y = part.top; y < part.top + part.height; ++y) {
      for (int x = part.left; x < part.left + part.width; ++x) {
        const double time =
            escape_time((x - width / 2.0) * pixel - 0.7, (height / 2.0 - y) * pixel);
        const double glow = std::min(1.0, time / 16);
        for (const double phase : {3.6, 2.9, 2.2}) {
          pixels += char(int(glow * 127.5 * (1 + std::cos(std::sqrt(time) - phase - 2))));
        }
      }
    }
    return pixels;
  }
};

}  // namespace mandelbrot
