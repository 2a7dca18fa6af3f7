// Renders the tile that has the subtask's index.

#include <p2hp/sub_api.hpp>

#include "picture.hpp"

int main() {
  return p2hp::serve([](p2hp::Subtask& task) {
    const mandelbrot::Picture picture{.width = std::stoi(std::string(task.shared("width"))),
                                      .height = std::stoi(std::string(task.shared("height")))};
    return picture.render(picture.tile(int(task.index())));
  });
}
